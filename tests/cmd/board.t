The board build, under `make check-board`.

## it reads the host's streams, and the host reads its
$ [ "$BOARD_TK" ] || skip 'make check-board runs this'
$ board() { $EMULATOR $BOARD_TK "$@"; }
$ trace-cmd report -N -t $DATA/board.dat > trace.txt
$ board read trace.txt > board.tk; $HOST_BIN/tk-read trace.txt > host.tk
$ $HOST_BIN/tk-print --json board.tk > a; board print --json host.tk > b; cmp a b && wc -l < a
$ board latency --blame host.tk | $HOST_BIN/tk-print --csv > a
$ $HOST_BIN/tk-latency --blame board.tk | board print --csv | cmp - a && wc -l < a
$ $HOST_BIN/tk-read $DATA/ctf-ust > ust.tk
$ board select true ust.tk | $HOST_BIN/tk-print --json > a; board print --json ust.tk | cmp - a && wc -l < a
17830
1896
1750

## it says what is in, and what was left out
$ [ "$BOARD_TK" ] || skip 'make check-board runs this'
$ board() { $EMULATOR $BOARD_TK "$@" 2>&1 | tr -cd ' -~\n'; }
$ board --version | grep commands; board read --version | grep formats
$ cp -r $DATA/board.dat $DATA/ctf-ust .; gzip -k board.dat; printf 'a,b\n1,2\n' > t.csv; tk-read board.dat | tk-writepf > t.pftrace
$ printf 'TRACE:\nx\332' > t.z
$ for input in board.dat board.dat.gz ctf-ust t.csv t.pftrace t.z; do board read $input -o out | cut -d';' -f1; done; board sql
commands: diff hist info join latency plot print read record select sort spans stats
formats: tk systrace atrace ftrace
tk-read: board.dat: the reader for trace.dat was left out of this build
tk-read: board.dat.gz: the reader for gzip was left out of this build
tk-read: ctf-ust: the reader for CTF folders was left out of this build
tk-read: t.csv: the reader for CSV, which this may be, was left out of this build
tk-read: t.pftrace: the reader for Perfetto traces was left out of this build
tk-read: t.z: the reader for zlib was left out of this build
tk: tk-sql was left out of this build; send the stream to a full tk
