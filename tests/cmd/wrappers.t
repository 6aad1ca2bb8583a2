gzip, zstd, systrace and atrace around a trace, and files that tk can only name.

## gzip and zstd, around any format, in several members and in each other
$ need gzip zstd; story '1 waking 7' > a; story '2 waking 8' > b
$ for z in gzip zstd; do
$   { $z -c a; $z -c < /dev/null; $z -c b; } > z; tk-read z | cells pid | xargs
$   tk-read a | $z | tk-read | cells pid; printf 'w\nx\n' | $z | tk-read --format csv | cells w
$ done
$ gzip -c a | zstd | gzip | dd bs=1 status=none | tk-read | cells pid
$ { gzip -c a; head -c 100 /dev/zero; } | tk-read | cells pid
$ { printf 'P*M\030\001\0\0\0x'; zstd -c a; } | tk-read | cells pid
7 8
7
x
7 8
7
x
7
7
7

## more than a buffer holds
$ need gzip zstd; { echo n; seq 200000; } > t
$ for z in gzip zstd; do $z -c t | tk-read | tk-print --csv | cmp - t && echo same; done
same
same

## compressed data that is cut anywhere, damaged or followed by something else is an error
$ need gzip zstd; story '1 waking 7' > a
$ for z in gzip zstd; do
$   $z -c a > z; n=$(wc -c < z)
$   for cut in 4 11 40 $((n - 5)) $((n - 1)); do head -c $cut z | tk-read 2>&1 > /dev/null | sed "s/ $cut;/ N;/"; done | uniq
$   { head -c $((n - 1)) z; echo; } | tk-read 2>&1 > /dev/null | grep -c damaged
$   { cat z; echo more text; } | tk-read 2>&1 > /dev/null | grep -c damaged
$ done
tk-read: standard input: the gzip data is cut short at offset N; copy the file again
1
1
tk-read: standard input: the zstd data is cut short at offset N; copy the file again
1
1

## limits on the window, the depth and the ratio
$ need gzip zstd; story '1 waking 7' > a
$ cat a | zstd --long=30 | tk-read 2>&1 > /dev/null | grep -o 'limit of 128 MiB'
$ gzip < a | gzip | gzip | gzip | gzip | tk-read 2>&1 > /dev/null | grep -o 'limit of 4 times'
$ head -c 64M /dev/zero | zstd > z
$ { echo '<html>' | zstd; for i in $(seq 20); do cat z; done; } | tk-read 2>&1 > /dev/null | grep -o 'limit of 2000 times'
limit of 128 MiB
limit of 4 times
limit of 2000 times

## systrace: viewer code that holds the markers, other sections, and the page's own line numbers
$ open='  <script class="trace-data" type="application/text">'
$ { echo '<!DOCTYPE html>'; seq 70000; echo "find('$open')"; printf %s "$open"; head -c 3000000 /dev/zero | tr '\0' ' '
$   printf '%s\n' "$open" "x = '  var linuxPerfData = \"\\" "$open" 'PROCESS DUMP' 'root 1 init' '  </script>' "$open" '# tracer: nop'
$   story '1 waking 7' '2 tracing_mark_write </script>' '3 waking 8'; printf '%s\n' '  </script>' "$open"
$   printf '{"a": "%s"}  </script>\n%s\n' "$(story '4 waking 1')" "$open"; story '5 waking 9'; echo stray
$   printf '%s  </script>\n<!-- END TRACE -->\n</html>\n' "$(story '6 waking 10')"; } > t.html
$ tk-read t.html 2> err > t.tk; cells pid,buf < t.tk | xargs; sed 's/.*(//' err; grep -n stray t.html
$ tk-info t.tk | awk '/^systrace_other/ { print $2 }'; sed 's/$/\r/' t.html | tk-read | cells pid | xargs
7, ,</script> 8, 9, 10,
first at t.html:70019)
70019:stray
1
7 8 9 10

## systrace as a JavaScript string
$ { printf '%s\n' '<!DOCTYPE HTML>' '  <script>' '  var linuxPerfData = "\'
$   { echo '# tracer: nop'; story '1 tracing_mark_write say "a\b";' '2 waking 7'; } | sed 's/$/\\n\\/'
$   printf '%s\n' '  dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\n";' '  </script>'; } > t.html
$ tk-read --strict t.html | cells pid,buf
$ head -6 t.html | tk-read 2>&1 > /dev/null
,"say ""a\b"";"
7,
tk-read: standard input: the page is cut short inside its trace data; copy the file again

## HTML without a trace
$ echo '<html><p>404' | tk-read 2>&1 > /dev/null | grep -o 'no ftrace text'
$ printf '<html>\n<script id="viewer-data" type="text/plain">\nH4sI\n</script>\n' | tk-read 2>&1 > /dev/null | grep -o html2trace
no ftrace text
html2trace

## atrace, plain and -z, with each kind of line end
$ need python3; cat > atrace.py <<'END'
$ import zlib
$ text = b"# tracer: nop\n" + b"".join(b"a-1 [000] 1.%06d: e: n=%d\n" % (i, i) for i in range(30000))
$ packed = zlib.compress(text + b"#\r\r\n", 0)
$ for i, end in enumerate([b"\n", b"\r\n", b"\r\r\n"]):
$     for name, data in ("plain", text + b"stray\n"), ("z", packed):
$         open(f"{name}{i}", "wb").write((b"* daemon started\ncapturing trace... done\nTRACE:\n" + data).replace(b"\n", end))
$ END
$ python3 atrace.py; for f in plain? z?; do tk-read $f 2>> err | summary n; done | uniq; sed 's/.*(//' err
$ head -c 9000 z1 | tk-read 2>&1 > /dev/null | grep -o 'cut short'
$ echo done | cat z0 - | tk-read 2> err | summary n; grep -o 'follow the end.*: 5' err
30000 449985000 29999
first at plain0:30005)
first at plain1:30005)
first at plain2:30005)
cut short
30000 449985000 29999
follow the end of the compressed trace: 5

## xz, in several streams, cut short and damaged
$ need xz; story '1 waking 7' > a; story '2 waking 8' > b; { xz -c a; xz -c b; } | dd bs=1 status=none | tk-read | cells pid | xargs
$ { echo n; seq 200000; } > t; xz -0 -c t > t.xz; tk-read t.xz | tk-print --csv | cmp - t && echo same
$ head -c 3000 t.xz | tk-read 2>&1 > /dev/null; { head -c 2000 t.xz; echo x; tail -c +2003 t.xz; } | tk-read 2>&1 > /dev/null | grep -o damaged
7 8
same
tk-read: standard input: the xz data is cut short at offset 3000; copy the file again
damaged

## a zip that holds one trace
$ need python3; story '1 waking 7' > a; cat > make.py <<'END'
$ import zipfile
$ for name, method, members in [("one", 8, ["d/", "d/t.txt", "__MACOSX/d/._t.txt"]), ("stored", 0, ["t"]), ("two", 8, ["a", "b"]), ("none", 8, ["d/"])]:
$     with zipfile.ZipFile(name + ".zip", "w", method) as archive:
$         for member in members:
$             archive.writestr(member, "" if member.endswith("/") else open("a").read())
$ END
$ python3 make.py; { tk-read one.zip; cat stored.zip | tk-read; } | cells pid | xargs
$ sed 's/pid=7/pid=8/' stored.zip > changed.zip; head -c -30 one.zip > cut.zip
$ for z in two none changed cut; do tk-read $z.zip 2>&1 > /dev/null; done | sed 's/offset [1-9][0-9]*/offset N/'
7 7
tk-read: two.zip: a zip archive with several files; unpack it with 'unzip' and name the trace inside
tk-read: none.zip: a zip archive with no file in it
tk-read: changed.zip: the zip archive is damaged before offset N of the file in it; copy it again
tk-read: cut.zip: the zip archive is damaged, or cut short at offset N; copy the file again, or get what it still holds with 'zcat < FILE | tk-read'

## systrace's list of processes gives each task its process
$ section() { echo '<script class="trace-data" type="application/text">'; cat; echo '</script>'; }
$ printf '%s\n' 'PROCESS DUMP' 'USER PID PPID VSZ RSS WCHAN PC S NAME COMM' 'u0_a1 70 1 500 90 SyS_epoll_wait 0 S com.example.camera example.camera' \
$   'USER PID TID CMD' 'u0_a1 70 70 example.camera' 'u0_a1 70 77 Render Thread' | section > dump
$ { echo '# tracer: nop'; story '1 waking 77' '2 switch 0 R 77'; for i in 3 4; do echo "<...>-77 [000] 1.00000$i: e: a=1"; done; } | section > events
$ { echo '<html>'; cat dump events; } > t.html; tk-read --strict t.html | tk-latency | cells pid,_tgid,process
$ tk-read -e e t.html | cells _pid,_tgid | uniq
$ { echo '<html>'; cat events dump; } | tk-read 2>&1 > /dev/null | grep -o 'follow the events'
$ { echo '<html>'; cat dump; } | tk-read 2>&1 > /dev/null | grep -o 'no ftrace text'
$ { cat t.html; echo '{"traceEvents": [{"ph": "X"}]}' | section; } | tk-read 2>&1 > /dev/null | grep -o 'events are JSON'
77,70,com.example.camera
77,70
follow the events
no ftrace text
events are JSON

## what cannot be read is named, with what to do
$ say() { tk-read "$@" 2>&1 > /dev/null | sed 's/.*cannot read //'; }
$ for t in 'BZh91AY&SY' '\004"M\030' 'PK\003\004 xl/workbook.xml' '\377\376a\0' 'a\0,\0b\0' '\0a\0,\0b' \
$     '{ "traceEvents": []}' '[\n{"ph": "B"}]' '{"a":1,"b":2}\n{"a":1,"b":2}\n'; do printf "$t" > f; say f; done
$ story '1 waking 7' > a; tar cz a | say; printf '\377\376a\0' | say --format csv | cut -c1-6
bzip2-compressed data; pipe it in, as in 'bzip2 -dc FILE | tk-read'
lz4-compressed data; pipe it in, as in 'lz4 -dc FILE | tk-read'
an xlsx spreadsheet; save the sheet as CSV in UTF-8
UTF-16 text; pipe it in, as in 'iconv -f UTF-16 -t UTF-8 FILE | tk-read'
UTF-16 text; pipe it in, as in 'iconv -f UTF-16LE -t UTF-8 FILE | tk-read'
UTF-16 text; pipe it in, as in 'iconv -f UTF-16BE -t UTF-8 FILE | tk-read'
a Chrome JSON trace; record in Perfetto's protobuf format instead
a Chrome JSON trace; record in Perfetto's protobuf format instead
JSON; convert it to CSV, as in 'mlr --ijson --ocsv cat FILE | tk-read'
a tar archive; unpack it with 'tar xf' and name the trace inside
UTF-16
