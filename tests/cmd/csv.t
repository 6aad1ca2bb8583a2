The CSV and TSV reader.

## a table keeps its own columns, and numbers are numbers
$ printf 'pid,team,share\n7,audio,0.25\n-8,,1e-05\n' | tk-read | tk-print --json
{"pid":7,"team":"audio","share":0.25}
{"pid":-8,"team":null,"share":1e-05}

## columns named like the envelope fill it, and each event has only the columns that it uses
$ printf 'x,_event,_ts,_CPU,y\n1,a,1000,2,\n,b,2000,,5\n' > t.csv; tk-read t.csv | tk-print --json
$ tk-read -e b --relative t.csv | cells _ts,y
{"_ts":1000,"_event":"a","_cpu":2,"_trace":"t.csv","x":1}
{"_ts":2000,"_event":"b","_trace":"t.csv","y":5}
1000,5

## as people save it
$ for t in '\357\273\277pid;team\r\n7;a b\r\n\r\n;\r\n' 'pid\tteam\r7\ta b' ' pid , team \n 7 , "a b" \n  \n' \
$     'Teams,\n,\npid,team\n7,a b\n' '# made today, by me\n# for you\npid,team,\n"7","a b",\n' 'sep=;\npid;team\n7;a b\n' \
$     'Our teams\npid;team\n7;a b\npid;team\n' '```csv\npid,team\n7,a b\n```\n'; do
$   printf "$t" | tk-read 2>&1 | tk-print --json
$ done | uniq -c | sed 's/^ *//'
8 {"pid":7,"team":"a b"}

## rows of several cells above the header are left out with a warning
$ printf 'Made,2019\n\na,b,c\n1,2,3\n' | tk-read 2> err | tk-print --csv; grep -o 'above the header.*' err
a,b,c
1,2,3
above the header: 1 (first at standard input:1)

## what a number would not give back stays text, with a warning
$ printf 'v,comm\n007,123\n1e5,1.50\n99999999999999999999,nan\n"1,5",0x10\n+44,1\n0.12345678901234567891,1\n' > t.csv
$ tk-read t.csv 2> err | tk-print --json; grep -o '[0-9]* (first.*' err
{"v":"007","comm":"123"}
{"v":"1e5","comm":"1.50"}
{"v":"99999999999999999999","comm":"nan"}
{"v":"1,5","comm":"0x10"}
{"v":"+44","comm":"1"}
{"v":"0.12345678901234567891","comm":"1"}
6 (first at t.csv:2, '007' in column v)

## the spellings of numbers
$ printf 'v\n18446744073709551615\n-9223372036854775808\n12.0\n1.50\n1.234\n2.5E+03\n0x1f\n-.5\nNaN\n' | tk-read | cells v | xargs
18446744073709551615 -9223372036854775808 12 1.5 1.234 2500 31 -0.5 nan

## a column of numbers and text is pointed out
$ printf 'a,b\n1,2\n1,n/a\n' | tk-read 2>&1 > /dev/null | grep -o 'columns that.*'
columns that hold both numbers and text: 1 (first at standard input:3, 'n/a' in column b)

## with semicolons a comma is decimal, and a mark that may set off thousands is refused
$ printf 'a;b\n1,234;1,5\n' | tk-read | cells a,b
$ for v in 1.234 1,234; do printf "a;b\n$v;x\n" | tk-read 2>&1 > /dev/null | grep -o 'input:2.*thousands;'; done
1.234,1.5
input:2: in column a, the '.' of '1.234' may be a decimal mark or set off thousands;
input:2: in column a, the ',' of '1,234' may be a decimal mark or set off thousands;

## times with a fraction are exact seconds, and units do not mix
$ printf '_ts,n\n0,1\n250us,1\n1.5,1\n1798215823.676868022,1\n' | tk-read | cells _ts | xargs
$ for t in '1.5\n2' '1\n1.5' 'noon' '1.8E+18' '0.0000000001' '1.0\n2000.0'; do
$   printf "_ts\n$t\n" | tk-read 2>&1 > /dev/null | grep -oE 'mixes seconds|not a time|not a whole number|end in .0'
$ done
0 250000 1500000000 1798215823676868022
mixes seconds
mixes seconds
not a time
not a time
not a whole number
end in .0

## a name alone does not make a number a time
$ printf 'start,latency\n5,1.5\n' | tk-read | cells start,latency --seconds
$ printf '_ts,_event,start,dur,latency\n9,mmap,5,1,\n9,mine,5,4,\n9,latency,,,4\n' | tk-read | cells start,dur,latency --seconds
$ printf 'p99_latency,share\n0.001500000,0.001953125\n' | tk-read | cells p99_latency,share
5,1.5
5,1,
0.000000005,0.000000004,
,,0.000000004
1500000,0.001953125

## what tk-print wrote comes back byte for byte
$ cat > t.csv <<'END'
$ _ts,_event,_cpu,_comm,_trace,s,unused,load0,load1,'=odd,last
$ 5,a,1,123,one,'=1+1,,,,,
$ 6,b,, x ,one,"q""u,o
$ te",,1,2,,
$ 7,_lost,,,one,1.50,,3,,,
$ 2,a,1,'-5,two,0x1f,,,,-0,
$ END
$ tk-read -q t.csv > t.tk; tk-print --csv t.tk | cmp - t.csv && echo csv
$ for o in --tsv '--csv --seconds'; do tk-print $o t.tk > o; tk-read -q < o | tk-print $o | cmp - o && echo same; done
$ tk-read t.csv 2>&1 > /dev/null | grep -c 'steps back'; cells s --verbatim < t.tk | head -1
$ for t in '_event,count\na,1\n' '_trace,_event,n\nx,a,1\n' 'a,b\n' 'n\n1\n\n2\n'; do
$   printf "$t" > o; tk-read o | tk-print --csv | cmp - o && echo table
$ done
csv
same
same
0
=1+1
table
table
table
table

## one column is read where that can be told, and always with --format
$ printf 'comm\na;b\nc;d\n' | tk-read | cells comm | xargs
$ for t in 'shopping list' 'milk\neggs' 'Hello, world' 'Dear all,\nthis is a note.\nBye'; do
$   printf "$t\n" | tk-read 2>&1 > /dev/null | grep -c 'not a trace'
$ done | xargs
$ printf 'milk\na;b\nc;d\n' | tk-read --format csv | cells milk | xargs
$ printf 'milk\na,b\n' | tk-read --format tsv | cells milk
a;b c;d
1 1 1 1
a;b c;d
"a,b"

## broken tables name the line and the cause
$ for t in 'a,b\n"1\n1",2\n1,2,3\n' 'a,b\r\n1,2\r\n1,"2' 'a,b\n"x"y,2\n' 'a,a\n1,2\n' '1,2\n3,4\n'; do
$   printf "$t" | tk-read 2>&1 > /dev/null | sed 's/.*input://; s/;.*//'
$ done
$ printf 'a,b\n5" disk,2\n3\n' > t.csv; tk-read t.csv 2> err | cells a,b; grep -c 'fewer cells.*t.csv:3' err
$ tk-read --strict t.csv > /dev/null; echo $?
4: this row has 3 cells and the header only 2
3: a quote is never closed
2: text follows a closing quote
1: two columns are called a
1: a table needs a header, but this row has numbers
"5"" disk",2
3,
1
1

## limits
$ { printf 'a,b\n1,"'; head -c 5000000 /dev/zero | tr '\0' x; } | tk-read 2>&1 > /dev/null | grep -o 'limit of 4 MiB'
$ { echo a,b; head -c 20000 /dev/zero | tr '\0' ,; } | tk-read 2>&1 > /dev/null | grep -o 'limit of 16384 columns'
$ { echo _ts,_event; seq -f 1,e%g 10001; } | tk-read 2>&1 > /dev/null | grep -o 'limit of 10000 different events'
limit of 4 MiB
limit of 16384 columns
limit of 10000 different events

## traces that take turns are pointed out
$ printf '_ts,_event,_trace\n1,e,a\n2,e,b\n3,e,a\n' | tk-read 2>&1 > /dev/null | grep -o 'take turns.*'
take turns, and are read as one from there on: 1 (first at standard input:4)

## a table says that its clock counts ticks, or the user does
$ printf '_ts,_event,_trace,start,dur,_clock\n9000,slice,a,3000,6000,ticks\n' > t.csv
$ tk-read t.csv | tk-print --seconds 2>&1 > /dev/null | grep -o -e --clock-rate
$ tk-read --clock-rate 3000000000 t.csv | tk-print --json -f _ts,start,dur
$ printf '_ts,n\n9000,1\n' | tk-read --clock-rate 3000000000 | cells _ts
--clock-rate
{"_ts":3000,"start":1000,"dur":2000}
3000

## spaces around text are kept unless the header has them too, which is said
$ printf 'a,b\n 1 , x\n' | tk-read 2> err | tk-print --json; grep -c 'ends with a space' err
{"a":1,"b":" x"}
1

## a real trace and its waits come back byte for byte
$ tk-read "$DATA/board.dat" > t.tk; tk-latency --blame t.tk > l.tk
$ for t in t.tk l.tk; do for o in --csv '--tsv --seconds'; do
$   tk-print $o $t > o; tk-read o 2>&1 | tk-print $o | cmp - o && echo same
$ done; done | xargs
$ tk-print --csv t.tk | tk-read | tk-latency | summary latency
same same same same
1895 2221026054 34957772
