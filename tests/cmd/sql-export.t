tk-sql --export, and the views of ROS 2.

## an export has every table, with exact times, plain types and the trace
$ printf '%s\n' _ts,_event,n,mixed,x 1798215813277605519,e,1,1,1 1798215813277605521,e,,word,2.5 > a.csv
$ story '1 f v=18446744073709551615' > b; waits 4 >> b
$ tk-sql -q --export out.db -c 'create view big as select max(latency) as worst from latency' a.csv b
$ python3 -c '
$ import sqlite3
$ ask = sqlite3.connect("out.db").execute
$ for q in "select _ts, n, mixed, x, trace_file_path from e", "select v from f", "select * from big", "pragma integrity_check":
$     print(*ask(q))
$ print(*(type for _, name, type, *_ in ask("pragma table_info(e)")))
$ print(*sorted(name for name, in ask("select name from sqlite_master")))'
(1798215813277605519, 1, '1', 1.0, 'a.csv') (1798215813277605521, None, 'word', 2.5, 'a.csv')
('18446744073709551615',)
(None, 'a.csv') (4000, 'b')
('ok',)
BIGINT BIGINT TEXT DOUBLE TEXT
_lost big e f irq_slice latency sched_slice sched_switch sched_waking slice thread_state

## or only a query's rows, or Perfetto's tables; and it tells apart the traces of one stream
$ waits 4 > a; waits 5 > b; tk-read a b > both.tk
$ show() { python3 -c 'import sqlite3, sys; print(*sqlite3.connect("out.db").execute(sys.argv[1]))' "$1"; }
$ tk-sql --export out.db -c 'select latency from latency' a b; show 'select *, (select count(*) from sqlite_master) from result'
$ tk-sql --perfetto --export out.db a; show "select dur from thread_state join thread using (utid, trace_file_path) where tid = 7 and state = 'R'"
$ tk-sql -q --export out.db both.tk; show 'select latency, _trace from latency'
(4000, 'a', 1) (5000, 'b', 1)
(4000,)
(4000, 'a') (5000, 'b')

## an export replaces only a database, and only when all went well
$ waits 4 > a; waits 5 > b; cp a kept
$ tk-sql --export a b; echo $?; cmp a kept
$ tk-sql --export out.db a missing; echo $?; tk-sql --export out.db -c 'select nonsense' a; echo $?; ls -A | xargs
2
1
1
a b kept

## callbacks by node and source, where two processes have the same addresses
$ ros() { at=$1 pid=$2 event=$3; shift 3; echo "t-$pid ( $pid) [000] 1.$(printf %09d $at): ros2_$event: $*"; }
$ {
$     ros 1 10 rcl_node_init node_handle=1 node_name=talker namespace=/
$     ros 2 10 rcl_timer_init timer_handle=2 period=500; ros 3 10 rclcpp_timer_callback_added timer_handle=2 callback=3
$     ros 4 10 rclcpp_callback_register callback=3 symbol=tick; ros 5 10 rclcpp_timer_link_node timer_handle=2 node_handle=1
$     ros 6 10 rcl_publisher_init publisher_handle=4 node_handle=1 rmw_publisher_handle=5 topic_name=/chat
$     for pid in 20 30; do
$         ros $pid $pid rcl_node_init node_handle=1 node_name=ear$pid namespace=/robot
$         ros $pid $pid rcl_subscription_init subscription_handle=2 node_handle=1 rmw_subscription_handle=6 topic_name=/chat
$         ros $pid $pid rclcpp_subscription_init subscription_handle=2 subscription=7
$         ros $pid $pid rclcpp_subscription_callback_added subscription=7 callback=3; ros $pid $pid rclcpp_callback_register callback=3 symbol=hear
$     done
$     ros 40 30 rcl_service_init service_handle=8 node_handle=1 service_name=/ask; ros 41 30 rclcpp_service_callback_added service_handle=8 callback=9
$     ros 90 10 callback_end callback=3; ros 100 10 callback_start callback=3 is_intra_process=0
$     ros 110 10 rcl_publish publisher_handle=4 message=1; ros 115 10 rmw_publish rmw_publisher_handle=5 message=1 timestamp=777
$     ros 130 10 callback_end callback=3
$     ros 150 20 rmw_take rmw_subscription_handle=6 source_timestamp=777 taken=1; ros 151 20 rmw_take rmw_subscription_handle=6 source_timestamp=0 taken=0
$     ros 160 20 callback_start callback=3 is_intra_process=0; ros 165 20 callback_end callback=3
$     ros 200 30 rmw_take rmw_subscription_handle=6 source_timestamp=777 taken=1; ros 210 30 rmw_take rmw_subscription_handle=6 source_timestamp=1 taken=1
$     ros 220 30 callback_start callback=9 is_intra_process=0; ros 227 30 callback_end callback=9; ros 230 30 callback_start callback=3 is_intra_process=0
$ } | tk-read | tk-print --csv | sed 's/ros2_/ros2:/' > new.csv
$ tk-sql -c 'include ros2; select node, kind, topic, service, period, symbol, dur from ros2_callback' new.csv
$ printf 'include ros2\nselect topic, publisher, subscriber, latency from ros2_message\n' | tk-sql new.csv
$ tk-sql --stream -c 'include ros2; select max(dur) as worst from ros2_callback' new.csv | tk-print -f worst
node,kind,topic,service,period,symbol,dur,trace_file_path
/talker,timer,,,500,tick,30,new.csv
/robot/ear20,subscription,/chat,,,hear,5,new.csv
/robot/ear30,service,,/ask,,,7,new.csv
topic  publisher  subscriber    latency  trace_file_path
/chat  /talker    /robot/ear20       40  new.csv
/chat  /talker    /robot/ear30       90  new.csv
/chat             /robot/ear30           new.csv
worst
 30ns

## before Jazzy, the DDS tells a message's stamp
$ printf '%s\n' _ts,_event,_tgid,_pid,node_handle,node_name,namespace,topic_name,writer,timestamp,rmw_subscription_handle,source_timestamp,taken \
$     1,ros2:rcl_node_init,5,5,1,n,/,,,,,, 2,dds:create_writer,5,5,,,,rt/a,9,,,, 3,ros2:rcl_publisher_init,5,5,1,,,/a,,,,, \
$     4,ros2:rcl_subscription_init,5,5,1,,,/a,,,6,, 10,ros2:rcl_publish,5,5,,,,,,,,, 12,dds:write,5,5,,,,,9,11,,, 30,ros2:rmw_take,5,5,,,,,,,6,11,1 > old.csv
$ tk-sql -c 'include ros2; select topic, publisher, subscriber, latency, (select count(*) from ros2_callback) from ros2_message' old.csv | sed 1d
$ tk-sql -c 'include ros3' old.csv 2>&1
/a,/n,/n,20,0,old.csv
tk-sql: there is no library ros3; there is ros2

## a table of ROS 2 without its library
$ waits 1 > a; tk-sql -c 'select * from ros2_callback' a 2>&1; tk-sql -c 'include ros2; select * from ros2_calback' a 2>&1
tk-sql: no such table: ros2_callback; for the tables of tk-sql-ros2(7), begin with 'include ros2;'
tk-sql: statement 2: no such table: ros2_calback; did you mean ros2_callback?
