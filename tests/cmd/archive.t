## no two files of the library define one name, of which the linker would silently take the first
$ need nm
$ nm -g --defined-only "$BUILD/libtk.a" | awk '$2 ~ /^[TDRB]$/ && $3 !~ /^__/ && seen[$3]++ { print $3 }
$     END { print ("writer_new" in seen) ? "checked" : "nothing read" }'
checked
