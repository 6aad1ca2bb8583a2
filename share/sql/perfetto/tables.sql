-- The tables of tk-sql --perfetto, under Perfetto's names and meanings; see tk-sql-perfetto(7).
-- Each statement runs when a query first mentions what it makes. The events 'perfetto:...' are made
-- by lib/sql/perfetto.

CREATE VIRTUAL TABLE trace_bounds USING tk_event('perfetto:bounds', start_ts, end_ts);

CREATE PERFETTO FUNCTION trace_start() RETURNS TIMESTAMP AS SELECT start_ts FROM _bounds;
CREATE PERFETTO FUNCTION trace_end() RETURNS TIMESTAMP AS SELECT end_ts FROM _bounds;
CREATE PERFETTO FUNCTION trace_dur() RETURNS DURATION AS SELECT end_ts - start_ts FROM _bounds;
CREATE TABLE _bounds AS SELECT * FROM trace_bounds;

-- Threads and processes. A process's upid is the utid of its main thread.

CREATE VIRTUAL TABLE _threads
USING tk_event('perfetto:thread', utid, tid, name, start_ts, end_ts, upid, parent_utid, 'process');

CREATE TABLE thread(
    id INT, utid INTEGER PRIMARY KEY, tid INT, name TEXT, start_ts time INT, end_ts time INT,
    upid INT, is_main_thread INT, is_idle INT, machine_id INT);
INSERT INTO thread
SELECT utid, utid, tid, name, start_ts, end_ts, upid, upid = utid, tid = 0, NULL FROM _threads;

CREATE VIRTUAL TABLE _task_infos USING tk_event('task_info', _ts, pid, process, cmdline, ppid, uid);
CREATE VIRTUAL TABLE _renames USING tk_event('task_rename', _ts, pid);

-- The last that the trace's lists say of each process. A kworker's name ends in its job of the moment.
CREATE TABLE _listed(upid INTEGER PRIMARY KEY, name TEXT, cmdline TEXT, parent INT, uid INT, ts INT);
INSERT OR REPLACE INTO _listed
SELECT _utid(pid, _ts), ifnull(worker, process), ifnull(worker, cmdline), _utid(ppid, _ts), uid, _ts
FROM (
    SELECT *, iif(process GLOB 'kworker/*', str_split(str_split(process, '-', 0), '+', 0), NULL) AS worker
    FROM _task_infos WHERE cmdline NOTNULL);

-- A list has the whole of a name that events cut short, and an exec may have replaced it since.
CREATE TABLE process(
    id INT, upid INTEGER PRIMARY KEY, pid INT, name TEXT, start_ts time INT, end_ts time INT,
    parent_upid INT, uid INT, android_appid INT, android_user_id INT, cmdline TEXT, machine_id INT);
INSERT INTO process
SELECT t.utid, t.utid, t.tid,
    CASE WHEN t.tid = 0 THEN NULL
        WHEN EXISTS (SELECT 1 FROM _renames WHERE pid = t.tid AND _ts > l.ts AND _utid(pid, _ts) = t.utid)
            THEN t.name
        WHEN l.name GLOB 'kworker/*' OR instr(l.name, ifnull(t.process, '')) = 1 THEN l.name
        ELSE ifnull(t.process, t.name) END,
    t.start_ts, t.end_ts, ifnull((SELECT upid FROM thread WHERE utid = t.parent_utid), l.parent),
    l.uid, l.uid % 100000, l.uid / 100000, l.cmdline, NULL
FROM _threads t LEFT JOIN _listed l ON l.upid = t.utid WHERE t.upid = t.utid;

-- The scheduler.

CREATE VIRTUAL TABLE sched_slice
USING tk_event('perfetto:sched', id, ts, dur, cpu, utid, end_state, priority, cpu AS ucpu, 'ts+dur');

CREATE VIRTUAL TABLE sched
USING tk_event('perfetto:sched', id, ts, dur, cpu, utid, end_state, priority, cpu AS ucpu,
    'ts+dur' AS ts_end, 'ts+dur');

CREATE VIRTUAL TABLE thread_state
USING tk_event('perfetto:thread_state', id, ts, dur, cpu, utid, state, io_wait, blocked_function,
    waker_utid, waker_id, irq_context, cpu AS ucpu, 'ts+dur');

-- Slices and their tracks.

CREATE VIRTUAL TABLE slice
USING tk_event('perfetto:slice', id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id,
    thread_ts, thread_dur, category AS cat, id AS slice_id, 'ts+dur');

CREATE VIEW slices AS SELECT * FROM slice;
CREATE VIEW instant AS SELECT ts, track_id, name, arg_set_id FROM slice WHERE dur = 0;

CREATE PERFETTO FUNCTION ancestor_slice(id LONG)
RETURNS TABLE(id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING,
    depth LONG, parent_id LONG, arg_set_id LONG, thread_ts TIMESTAMP, thread_dur DURATION)
AS WITH RECURSIVE above(id) AS (
    SELECT parent_id FROM slice WHERE id = $id
    UNION ALL SELECT s.parent_id FROM above CROSS JOIN slice s USING (id))
SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
FROM above CROSS JOIN slice USING (id) ORDER BY depth;

CREATE PERFETTO FUNCTION descendant_slice(id LONG)
RETURNS TABLE(id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING,
    depth LONG, parent_id LONG, arg_set_id LONG, thread_ts TIMESTAMP, thread_dur DURATION)
AS WITH RECURSIVE below(id) AS (
    SELECT id FROM slice WHERE parent_id = $id
    UNION ALL SELECT s.id FROM below CROSS JOIN slice s ON s.parent_id = below.id)
SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
FROM below CROSS JOIN slice USING (id) ORDER BY id;

CREATE VIRTUAL TABLE _track_records
USING tk_event('perfetto:track', id, name, type, utid, upid, cpu, lane_of);

-- A track's dimension_arg_set_id is negative and holds its one argument, a key's place in this list
-- and a value, so that extract_arg need not make the tracks.
CREATE PERFETTO FUNCTION _dimension(key STRING, value LONG) RETURNS LONG AS
SELECT -32 * $value - nullif(instr(' utid upid cpu gpu irq ', ' ' || $key || ' '), 0) - 1 WHERE $value >= 0;

CREATE TABLE _slice_tracks(
    id INTEGER PRIMARY KEY, name TEXT, type TEXT, dimension_arg_set_id INT, machine_id INT,
    utid INT, upid INT, cpu INT);
INSERT INTO _slice_tracks
SELECT id, name, type, coalesce(_dimension('utid', utid), _dimension('upid', upid), _dimension('cpu', cpu), -1),
    NULL, utid, upid, cpu
FROM _track_records WHERE lane_of ISNULL;
INSERT INTO _slice_tracks
SELECT r.id, t.name, t.type, dimension_arg_set_id, NULL, t.utid, t.upid, t.cpu
FROM _track_records r CROSS JOIN _slice_tracks t ON t.id = r.lane_of;

CREATE VIEW thread_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, utid FROM _slice_tracks WHERE utid NOTNULL;
CREATE VIEW process_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, upid FROM _slice_tracks WHERE upid NOTNULL;
CREATE VIEW cpu_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, cpu FROM _slice_tracks WHERE cpu NOTNULL;

CREATE TABLE track(id INTEGER PRIMARY KEY, name TEXT, type TEXT, dimension_arg_set_id INT, machine_id INT);
INSERT INTO track
SELECT id, name, type, dimension_arg_set_id, machine_id FROM _slice_tracks
UNION ALL SELECT * FROM counter_track;

-- The frame timelines.

CREATE TABLE _frames AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
    iif(extract_arg(s.arg_set_id, 'layer') ISNULL, extract_arg(s.arg_set_id, 'token'),
        extract_arg(s.arg_set_id, 'display_token')) AS display_frame_token,
    iif(extract_arg(s.arg_set_id, 'layer') ISNULL, NULL, extract_arg(s.arg_set_id, 'token'))
        AS surface_frame_token,
    t.upid, extract_arg(s.arg_set_id, 'layer') AS layer_name
FROM slice s CROSS JOIN process_track t ON t.id = s.track_id
WHERE t.type GLOB 'android_*_frame_timeline' ORDER BY s.ts;

CREATE VIEW expected_frame_timeline_slice AS
SELECT * FROM _frames WHERE extract_arg(arg_set_id, 'kind') = 'expected';

CREATE TABLE actual_frame_timeline_slice AS
WITH frames AS MATERIALIZED (
    SELECT *, extract_arg(arg_set_id, 'present_type') AS present_type,
        extract_arg(arg_set_id, 'on_time_finish') AS on_time_finish,
        extract_arg(arg_set_id, 'gpu_composition') AS gpu_composition,
        extract_arg(arg_set_id, 'jank_type') AS jank_type
    FROM _frames WHERE extract_arg(arg_set_id, 'kind') = 'actual')
SELECT *,
    ifnull(extract_arg(arg_set_id, 'jank_severity'), iif(jank_type = 'None', 'None', 'Unknown'))
        AS jank_severity_type,
    extract_arg(arg_set_id, 'prediction_type') AS prediction_type,
    CASE WHEN layer_name NOTNULL AND jank_type REGEXP 'App Deadline|Unknown Jank' THEN 'Self Jank'
        WHEN jank_type REGEXP 'Scheduling|Prediction|Display HAL|PU Deadline'
            THEN iif(layer_name ISNULL, 'Self Jank', 'Other Jank')
        WHEN jank_type = iif(layer_name ISNULL, 'SurfaceFlinger Stuffing', 'Buffer Stuffing') THEN jank_type
        WHEN iif(layer_name ISNULL, jank_type, present_type) = 'Dropped Frame' THEN 'Dropped Frame'
        ELSE 'No Jank' END AS jank_tag
FROM frames;

-- Counters. perf and LTTng have names of their own for the kernel's events.

CREATE VIRTUAL TABLE _frequency USING tk_event('cpu_frequency', _ts, cpu_id, state);
CREATE VIRTUAL TABLE _perf_frequency USING tk_event('power:cpu_frequency', _ts, cpu_id, state);
CREATE VIRTUAL TABLE _lttng_frequency USING tk_event('power_cpu_frequency', _ts, cpu_id, state);
CREATE VIRTUAL TABLE _idle USING tk_event('cpu_idle', _ts, cpu_id, state);
CREATE VIRTUAL TABLE _perf_idle USING tk_event('power:cpu_idle', _ts, cpu_id, state);
CREATE VIRTUAL TABLE _lttng_idle USING tk_event('power_cpu_idle', _ts, cpu_id, state);
CREATE VIRTUAL TABLE _limits USING tk_event('cpu_frequency_limits', _ts, cpu_id, min_freq, max_freq);
CREATE VIRTUAL TABLE _gpu USING tk_event('gpu_frequency', _ts, gpu_id, state);
CREATE VIRTUAL TABLE _clock_rates USING tk_event('clock_set_rate', _ts, name, state);
CREATE VIRTUAL TABLE _oom_scores USING tk_event('oom_score_adj_update', _ts, pid, oom_score_adj);
CREATE VIRTUAL TABLE _rss USING tk_event('rss_stat', rowid AS id, _ts, _pid, member, size, curr, mm_id);
CREATE VIRTUAL TABLE _markers USING tk_event('tracing_mark_write', _ts, ph, tgid, name, value);
CREATE VIRTUAL TABLE _track_events
USING tk_event('track_event', _ts, _pid, _tgid, ph, name, value, thread_time);
CREATE VIRTUAL TABLE _counter_records USING tk_event('counter', _ts, _cpu, _tgid, name, value, session);

-- One task may change another's memory. Then the owner is the task that last ran with that mm_id,
-- unless it has let go of it since, as it does in exit and exec: the id may be given out again.
CREATE VIEW _rss_owned AS
SELECT _ts, member, size, iif(ifnull(curr, 1), _utid(_pid, _ts), (
    SELECT iif(EXISTS (
            SELECT 1 FROM _rss c
            WHERE c.mm_id = b.mm_id AND c._pid = b._pid AND c.id > b.id AND c.id <= a.id),
        NULL, _utid(b._pid, b._ts))
    FROM _rss b WHERE b.id = (
        SELECT id FROM _rss WHERE mm_id = a.mm_id AND curr = 1 AND id < a.id ORDER BY id DESC LIMIT 1))
    ) AS utid
FROM _rss a WHERE size >= 0;

-- What the kernel tells of a process by way of a thread.
CREATE VIEW _task_samples AS
SELECT _ts, oom_score_adj AS value, 'oom_score_adj' AS name, 'oom_score_adj' AS type, utid, upid
FROM _oom_scores CROSS JOIN thread ON utid = _utid(pid, _ts)
UNION ALL SELECT _ts, size,
    CASE WHEN member IN (0, 'MM_FILEPAGES') THEN 'mem.rss.file'
        WHEN member IN (1, 'MM_ANONPAGES') THEN 'mem.rss.anon'
        WHEN member IN (2, 'MM_SWAPENTS') THEN 'mem.swap'
        WHEN member IN (3, 'MM_SHMEMPAGES') THEN 'mem.rss.shmem' END,
    'process_memory', utid, upid
FROM _rss_owned CROSS JOIN thread USING (utid) WHERE _ts < ifnull(end_ts, _ts + 1);

-- `key` says what `owner` is the number of. Two recorders may sample one counter, in a session each.
CREATE TABLE _samples(ts INT, value REAL, name TEXT, type TEXT, key TEXT, owner INT, session INT);
INSERT INTO _samples(ts, value, name, type, key, owner)
SELECT _ts, state, 'cpufreq', 'cpu_frequency', 'cpu', cpu_id FROM (
    SELECT * FROM _frequency UNION ALL SELECT * FROM _perf_frequency UNION ALL SELECT * FROM _lttng_frequency)
UNION ALL SELECT _ts, state, 'cpuidle', 'cpu_idle', 'cpu', cpu_id FROM (
    SELECT * FROM _idle UNION ALL SELECT * FROM _perf_idle UNION ALL SELECT * FROM _lttng_idle)
UNION ALL SELECT _ts, max_freq, 'Cpu ' || cpu_id || ' Max Freq Limit', 'cpu_max_frequency_limit', 'cpu', cpu_id
    FROM _limits
UNION ALL SELECT _ts, min_freq, 'Cpu ' || cpu_id || ' Min Freq Limit', 'cpu_min_frequency_limit', 'cpu', cpu_id
    FROM _limits
UNION ALL SELECT _ts, state, 'gpufreq', 'gpu_frequency', 'gpu', gpu_id FROM _gpu
UNION ALL SELECT _ts, state, name || ' Frequency', 'clock_frequency', NULL, NULL FROM _clock_rates
UNION ALL SELECT _ts, value, name, iif(upid ISNULL, type || '_thread_fallback', type),
    iif(upid ISNULL, 'utid', 'upid'), ifnull(upid, utid) FROM _task_samples
UNION ALL SELECT _ts, value, name, 'atrace_counter', 'upid', _utid(tgid, _ts) FROM _markers WHERE ph = 'C'
UNION ALL SELECT _ts, value, name, iif(_tgid, 'process', 'global') || '_counter_track_event',
    iif(_tgid NOTNULL, 'upid', NULL), _utid(_tgid, _ts) FROM _track_events WHERE ph = 'C'
UNION ALL SELECT _ts, thread_time, 'thread_time', 'thread_counter_track_event', 'utid', _utid(_pid, _ts)
    FROM _track_events WHERE thread_time NOTNULL AND _pid NOTNULL;
INSERT INTO _samples
SELECT _ts, value, iif(irq ISNULL, name, str_split(name, ' ', 0)),
    CASE WHEN session NOTNULL THEN 'perf_counter'
        WHEN name GLOB 'mem.*' AND _tgid THEN 'process_memory'
        WHEN irq NOTNULL THEN str_split(name, ' ', 0)
        WHEN name IN ('oom_score_adj', 'num_forks', 'num_irq_total', 'num_softirq_total') THEN name
        WHEN name = 'cpufreq' THEN 'cpu_frequency' WHEN name GLOB 'cpu.times.*' THEN 'cpustat'
        WHEN name GLOB 'batt.*' THEN 'battery_counter' WHEN name GLOB 'power.*' THEN 'power_rails'
        ELSE 'counter' END,
    CASE WHEN _tgid NOTNULL THEN 'upid' WHEN _cpu NOTNULL THEN 'cpu' WHEN irq NOTNULL THEN 'irq' END,
    coalesce(_utid(_tgid, _ts), _cpu, irq), session
FROM (
    SELECT *, iif(name GLOB 'num_*irq (id: *)', CAST(str_split(name, ' ', 2) AS INT), NULL) AS irq
    FROM _counter_records);

-- The tracks of slices have the even numbers.
CREATE TABLE _counter_tracks(
    id INTEGER PRIMARY KEY, name TEXT, type TEXT, key TEXT, owner INT, session INT, dimension_arg_set_id INT,
    machine_id INT);
INSERT INTO _counter_tracks
SELECT 2 * row_number() OVER (ORDER BY min(ts), name, key, owner, session) - 1, name, min(type), key, owner,
    session, ifnull(_dimension(key, owner), iif(min(type) GLOB 'num_*', NULL, -1)), NULL
FROM _samples WHERE name NOTNULL AND value NOTNULL GROUP BY name, key, owner, session;
CREATE INDEX _counter_track_keys ON _counter_tracks(name, key, owner, session);

CREATE TABLE counter(id INTEGER PRIMARY KEY, ts time INT, track_id INT, value REAL, arg_set_id INT);
INSERT INTO counter
SELECT NULL, ts, t.id, value, NULL
FROM _samples s CROSS JOIN _counter_tracks t
    ON t.name = s.name AND t.key IS s.key AND t.owner IS s.owner AND t.session IS s.session
WHERE value NOTNULL ORDER BY ts, s.rowid;
CREATE INDEX _counter_order ON counter(track_id, ts);

CREATE VIEW counter_track AS SELECT id, name, type, dimension_arg_set_id, machine_id FROM _counter_tracks;
CREATE VIEW cpu_counter_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, owner AS cpu FROM _counter_tracks
WHERE key = 'cpu';
CREATE VIEW gpu_counter_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, owner AS gpu_id FROM _counter_tracks WHERE key = 'gpu';
CREATE VIEW process_counter_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, owner AS upid FROM _counter_tracks WHERE key = 'upid';
CREATE VIEW thread_counter_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, owner AS utid FROM _counter_tracks WHERE key = 'utid';
CREATE VIEW perf_counter_track AS
SELECT id, name, type, dimension_arg_set_id, machine_id, session AS perf_session_id, owner AS cpu
FROM _counter_tracks WHERE session NOTNULL;
CREATE VIEW counters AS
SELECT c.*, t.name FROM counter c CROSS JOIN _counter_tracks t ON t.id = c.track_id;

-- Events and their arguments. A record's place in the trace is its arg_set_id.

CREATE VIRTUAL TABLE _records USING tk_event('*', rowid AS id, _ts, _event, _cpu, _pid, _fields);

-- Samples go by their counter's name, such as cpu-clock.
CREATE VIEW ftrace_event AS
SELECT id, _ts AS ts, iif(_event = 'tracing_mark_write', 'print', _event) AS name, _cpu AS cpu,
    _utid(_pid, _ts) AS utid, id AS arg_set_id, _cpu AS ucpu
FROM _records WHERE _cpu NOTNULL AND NOT instr(_event, '-')
    AND _event NOT IN ('_lost', 'counter', 'track_event', 'callchain', 'cycles', 'instructions');

CREATE VIEW raw AS SELECT * FROM ftrace_event;

CREATE VIEW _args AS
SELECT r.id AS arg_set_id, f.value, f.type, f.key AS field,
    CASE WHEN r._event = 'track_event' THEN 'debug.' || f.key
    WHEN r._event IN ('frame', 'unfinished_frame') THEN
        CASE f.key WHEN 'layer' THEN 'Layer name' WHEN 'jank_type' THEN 'Jank type'
        WHEN 'present_type' THEN 'Present type' WHEN 'prediction_type' THEN 'Prediction type'
        WHEN 'jank_severity' THEN 'Jank severity type' WHEN 'on_time_finish' THEN 'On time finish'
        WHEN 'display_token' THEN 'Display frame token'
        WHEN 'token' THEN iif(instr(r._fields, '"layer":'), 'Surface', 'Display') || ' frame token'
        WHEN 'gpu_composition' THEN 'GPU composition' ELSE f.key END
    ELSE f.key END AS key
FROM _records r CROSS JOIN json_each(r._fields) f
WHERE r._event != 'track_event' OR f.key NOT IN
    ('ph', 'name', 'category', 'track', 'track_name', 'process', 'cookie', 'duration', 'thread_time');

CREATE VIEW args AS
SELECT arg_set_id, key AS flat_key, key, iif(type = 'integer', value, NULL) AS int_value,
    iif(type IN ('text', 'array'), value, NULL) AS string_value,
    iif(type = 'real', value, NULL) AS real_value,
    CASE type WHEN 'integer' THEN 'int' WHEN 'real' THEN 'real' ELSE 'string' END AS value_type,
    CAST(value AS TEXT) AS display_value
FROM _args;

-- The reader joins nested names with _, where Perfetto has a dot.
CREATE PERFETTO FUNCTION extract_arg(id LONG, key STRING) RETURNS ANY AS
SELECT CASE WHEN $id < 0 THEN iif(_dimension($key, -$id / 32) = $id, -$id / 32, NULL) ELSE (
    SELECT value FROM _args
    WHERE arg_set_id = $id AND (field = $key OR replace(key, '.', '_') = replace($key, '.', '_'))) END;

CREATE VIRTUAL TABLE _logs USING tk_event('log', rowid AS id, _ts, _pid, prio, tag, msg);

CREATE VIEW android_logs AS
SELECT id, _ts AS ts, _utid(ifnull(_pid, 0), _ts) AS utid, prio, tag, msg FROM _logs;
