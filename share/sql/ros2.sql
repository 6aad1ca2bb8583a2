-- Views of a ROS 2 trace, as ros2_tracing records it; see tk-sql-ros2(7).
--
--     tk-sql -c 'include ros2; select node, max(dur) from ros2_callback group by 1' TRACE
--
-- A handle is an address, so it means something only within its process, and only until that address
-- is used again. So each event is joined to the latest object that had its handle in its process.

CREATE VIRTUAL TABLE _ros2_node_init
USING tk_event('ros2:rcl_node_init', _ts, _tgid, node_handle, node_name, namespace);
CREATE VIRTUAL TABLE _ros2_publisher_init
USING tk_event('ros2:rcl_publisher_init', _ts, _tgid, publisher_handle, rmw_publisher_handle,
    node_handle, topic_name);
CREATE VIRTUAL TABLE _ros2_subscription_init
USING tk_event('ros2:rcl_subscription_init', _ts, _tgid, subscription_handle, rmw_subscription_handle,
    node_handle, topic_name);
CREATE VIRTUAL TABLE _ros2_subscription_object
USING tk_event('ros2:rclcpp_subscription_init', _ts, _tgid, subscription_handle, subscription);
CREATE VIRTUAL TABLE _ros2_subscription_callback
USING tk_event('ros2:rclcpp_subscription_callback_added', _ts, _tgid, subscription, callback);
CREATE VIRTUAL TABLE _ros2_service_init
USING tk_event('ros2:rcl_service_init', _ts, _tgid, service_handle, node_handle, service_name);
CREATE VIRTUAL TABLE _ros2_service_callback
USING tk_event('ros2:rclcpp_service_callback_added', _ts, _tgid, service_handle, callback);
CREATE VIRTUAL TABLE _ros2_timer_init
USING tk_event('ros2:rcl_timer_init', _ts, _tgid, timer_handle, period);
CREATE VIRTUAL TABLE _ros2_timer_callback
USING tk_event('ros2:rclcpp_timer_callback_added', _ts, _tgid, timer_handle, callback);
CREATE VIRTUAL TABLE _ros2_timer_node
USING tk_event('ros2:rclcpp_timer_link_node', _ts, _tgid, timer_handle, node_handle);
CREATE VIRTUAL TABLE _ros2_symbol
USING tk_event('ros2:rclcpp_callback_register', _ts, _tgid, callback, symbol);
CREATE VIRTUAL TABLE _ros2_start
USING tk_event('ros2:callback_start', _ts, _tgid, _pid, callback, is_intra_process);
CREATE VIRTUAL TABLE _ros2_end USING tk_event('ros2:callback_end', _ts, _tgid, _pid, callback);
CREATE VIRTUAL TABLE _ros2_rcl_publish
USING tk_event('ros2:rcl_publish', _ts, _tgid, _pid, publisher_handle, message);
CREATE VIRTUAL TABLE _ros2_rmw_publish
USING tk_event('ros2:rmw_publish', _ts, _tgid, _pid, message, rmw_publisher_handle, timestamp);
CREATE VIRTUAL TABLE _ros2_dds_write USING tk_event('dds:write', _ts, _tgid, _pid, writer, timestamp);
CREATE VIRTUAL TABLE _ros2_dds_writer USING tk_event('dds:create_writer', _ts, _tgid, writer, topic_name);
CREATE VIRTUAL TABLE _ros2_take
USING tk_event('ros2:rmw_take', _ts, _tgid, _pid, rmw_subscription_handle, source_timestamp, taken);
CREATE VIRTUAL TABLE _ros2_gap USING tk_event('_lost', _ts, since, until);

CREATE VIEW _ros2_node AS
SELECT _ts, _tgid, node_handle, rtrim(namespace, '/') || '/' || node_name AS name FROM _ros2_node_init;

CREATE TABLE _ros2_publisher AS
SELECT p.*, (SELECT name FROM _ros2_node n
    WHERE n._tgid IS p._tgid AND n.node_handle = p.node_handle AND n._ts <= p._ts
    ORDER BY n._ts DESC LIMIT 1) AS node
FROM _ros2_publisher_init p;
CREATE INDEX _ros2_publisher_keys ON _ros2_publisher(_tgid, _ts);

CREATE TABLE _ros2_subscription AS
SELECT s.*, (SELECT name FROM _ros2_node n
    WHERE n._tgid IS s._tgid AND n.node_handle = s.node_handle AND n._ts <= s._ts
    ORDER BY n._ts DESC LIMIT 1) AS node
FROM _ros2_subscription_init s;
CREATE INDEX _ros2_subscription_keys ON _ros2_subscription(_tgid, rmw_subscription_handle, _ts);

-- Each callback, from when it was added. Its symbol and a timer's node are told just afterwards, as is
-- the object of a subscription within one process.
CREATE TABLE _ros2_owner AS
WITH added(_ts, _tgid, callback, kind, node, source, period) AS (
    SELECT c._ts, c._tgid, c.callback, 'subscription', s.node, s.topic_name, NULL
    FROM _ros2_subscription_callback c LEFT JOIN _ros2_subscription s ON s.rowid = (
        SELECT rowid FROM _ros2_subscription
        WHERE _tgid IS c._tgid AND _ts <= c._ts AND subscription_handle = (
            SELECT subscription_handle FROM (
                SELECT o.subscription_handle, min(abs(o._ts - c._ts)) FROM _ros2_subscription_object o
                WHERE o._tgid IS c._tgid AND o.subscription = c.subscription))
        ORDER BY _ts DESC LIMIT 1)
    UNION ALL
    SELECT c._ts, c._tgid, c.callback, 'service',
        (SELECT name FROM _ros2_node n
            WHERE n._tgid IS s._tgid AND n.node_handle = s.node_handle AND n._ts <= s._ts
            ORDER BY n._ts DESC LIMIT 1),
        s.service_name, NULL
    FROM _ros2_service_callback c LEFT JOIN _ros2_service_init s ON s.rowid = (
        SELECT max(rowid) FROM _ros2_service_init
        WHERE _tgid IS c._tgid AND service_handle = c.service_handle AND _ts <= c._ts)
    UNION ALL
    SELECT c._ts, c._tgid, c.callback, 'timer',
        (SELECT name FROM _ros2_node n
            WHERE n._tgid IS c._tgid AND n._ts <= c._ts AND n.node_handle = (
                SELECT l.node_handle FROM _ros2_timer_node l
                WHERE l._tgid IS c._tgid AND l.timer_handle = c.timer_handle AND l._ts >= c._ts
                ORDER BY l._ts LIMIT 1)
            ORDER BY n._ts DESC LIMIT 1),
        NULL,
        (SELECT period FROM _ros2_timer_init t
            WHERE t._tgid IS c._tgid AND t.timer_handle = c.timer_handle AND t._ts <= c._ts
            ORDER BY t._ts DESC LIMIT 1)
    FROM _ros2_timer_callback c)
SELECT a.*, (SELECT symbol FROM _ros2_symbol y
    WHERE y._tgid IS a._tgid AND y.callback = a.callback AND y._ts >= a._ts ORDER BY y._ts LIMIT 1) AS symbol
FROM added a;
CREATE INDEX _ros2_owner_keys ON _ros2_owner(_tgid, callback, _ts);

-- A run is a start and the next thing that its thread says of that callback, if that is an end and
-- no events were lost in between.
CREATE TABLE _ros2_run(
    _ts time integer, _tgid integer, _pid integer, callback hex integer, start time integer,
    dur duration integer, is_intra_process integer);
INSERT INTO _ros2_run
SELECT _ts, _tgid, _pid, callback, start, _ts - start, intra FROM (
    SELECT _ts, _tgid, _pid, callback, is_end, lag(is_end) OVER thread AS follows_end,
        lag(_ts) OVER thread AS start, lag(is_intra_process) OVER thread AS intra
    FROM (SELECT *, 0 AS is_end FROM _ros2_start UNION ALL SELECT *, NULL, 1 FROM _ros2_end)
    WINDOW thread AS (PARTITION BY _tgid, _pid, callback ORDER BY _ts, is_end)) r
WHERE is_end AND NOT follows_end AND NOT EXISTS (
    SELECT 1 FROM _ros2_gap g WHERE ifnull(g.since, g._ts) < r._ts AND ifnull(g.until, g._ts) > r.start)
ORDER BY _ts;

CREATE VIEW ros2_callback AS
SELECT r._ts, r._tgid, r._pid, o.node, o.kind, iif(o.kind = 'subscription', o.source, NULL) AS topic,
    iif(o.kind = 'service', o.source, NULL) AS service, o.period, o.symbol, r.start, r.dur,
    r.is_intra_process, r.callback
FROM _ros2_run r LEFT JOIN _ros2_owner o ON o.rowid = (
    SELECT rowid FROM _ros2_owner WHERE _tgid IS r._tgid AND callback = r.callback AND _ts <= r.start
    ORDER BY _ts DESC LIMIT 1);

-- A message is known by its topic and the time with which the middleware stamped it. Since Jazzy,
-- rmw_publish has that time; before, only dds:write has, from a DDS with tracepoints.
CREATE TABLE _ros2_sent(
    _ts integer, _tgid integer, _pid integer, stamp integer, topic text, node text);
INSERT INTO _ros2_sent
SELECT w._ts, w._tgid, w._pid, w.timestamp, p.topic_name, p.node
FROM _ros2_rmw_publish w CROSS JOIN _ros2_publisher p ON p.rowid = (
    SELECT rowid FROM _ros2_publisher
    WHERE _tgid IS w._tgid AND rmw_publisher_handle = w.rmw_publisher_handle AND _ts <= w._ts
    ORDER BY _ts DESC LIMIT 1)
WHERE w.timestamp NOTNULL;
INSERT INTO _ros2_sent
SELECT w._ts, w._tgid, w._pid, w.timestamp, substr(d.topic_name, 3), (
    SELECT p.node FROM _ros2_publisher p
    WHERE p._tgid IS d._tgid AND p._ts >= d._ts AND p.topic_name = substr(d.topic_name, 3)
    ORDER BY p._ts LIMIT 1)
FROM _ros2_dds_write w CROSS JOIN _ros2_dds_writer d ON d.rowid = (
    SELECT max(rowid) FROM _ros2_dds_writer WHERE _tgid IS w._tgid AND writer = w.writer AND _ts <= w._ts)
WHERE d.topic_name GLOB 'rt/*' AND NOT EXISTS (SELECT 1 FROM _ros2_rmw_publish WHERE timestamp NOTNULL);

-- A publication begins at its thread's rcl_publish, unless that belongs to the message before.
CREATE TABLE _ros2_publication AS
SELECT _tgid, stamp, topic, node, ifnull((
    SELECT c._ts FROM _ros2_rcl_publish c
    WHERE c._tgid IS w._tgid AND c._pid IS w._pid AND c._ts <= w._ts AND c._ts > w.previous
    ORDER BY c._ts DESC LIMIT 1), w._ts) AS start
FROM (SELECT *, lag(_ts, 1, 0) OVER (PARTITION BY _tgid, _pid ORDER BY _ts) AS previous FROM _ros2_sent) w;
CREATE INDEX _ros2_publication_keys ON _ros2_publication(stamp, topic);

CREATE TABLE _ros2_taking(
    _ts time integer, _tgid integer, _pid integer, topic text, publisher text, subscriber text,
    publisher_tgid integer, start time integer, latency duration integer, dur duration integer);
INSERT INTO _ros2_taking
SELECT _ts, _tgid, _pid, topic, publisher, subscriber, publisher_tgid, start, _ts - start, _ts - start
FROM (
    SELECT t._ts, t._tgid, t._pid, s.topic_name AS topic, w.node AS publisher, s.node AS subscriber,
        w._tgid AS publisher_tgid, w.start
    FROM _ros2_take t LEFT JOIN _ros2_subscription s ON s.rowid = (
        SELECT rowid FROM _ros2_subscription
        WHERE _tgid IS t._tgid AND rmw_subscription_handle = t.rmw_subscription_handle AND _ts <= t._ts
        ORDER BY _ts DESC LIMIT 1)
    LEFT JOIN _ros2_publication w ON w.stamp = t.source_timestamp AND w.topic = s.topic_name
    WHERE t.taken);

CREATE VIEW ros2_message AS SELECT * FROM _ros2_taking;
