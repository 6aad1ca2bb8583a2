The expression language. tests/property/test_expr.py covers the operators at the edges of their ranges.

## precedence
$ printf 'x,s\n6,ab\n' | tk-read > t.tk
$ for e in '1 + 2 * 3 - 4' 'x & 4 == 4' '!x == 1' '!x & 1' '1 << 2 + 1' '1 | 2 ^ 3 & 6' '-x // 4' '-x % 4' '10 - 3 - 2' \
$     '0 && 1 || 1' 'x < 5 ? 1 : x < 7 ? 2 : 3' '!s ~ "a*" || x == 7' 'min(9, x, 7) + max(1, 2)' 'true + false'; do
$   tk-select -s "v=$e" true t.tk | cells v
$ done | xargs
3 1 1 1 8 1 -2 2 5 1 2 0 8 1

## literals
$ printf 'x,a b\n1,2\n' | tk-read > t.tk
$ for e in 0x1F 010 1.5 .5e1 1e-3 250us 1.5s 2min 1µs 18446744073709551615 -9223372036854775808 0xe+1 \
$     '"a\"b\x41\\"' "'it\\'s'" '"\d"' '`a b`'; do
$   tk-select -s "v=$e" -f v true t.tk | tk-print --json
$ done | sed 's/^{"v"://; s/}$//' | paste -sd' '
31 10 1.5 5 0.001 250000 1500000000 120000000000 1000 18446744073709551615 -9223372036854775808 15 "a\"bA\\" "it's" "\\d" 2

## arrays
$ story '1 e load={10 20 30} i=2' | tk-read |
$   tk-select -s a=load[0] -s b=load1 -s 'c=load[i]' -s 'd=load[-1]' -s 'e=load[3]' -s 'n=len(load)' -s 't=str(load)' 'load[1] == 20' |
$   cells a,b,c,d,e,n,t
10,20,30,30,,3,{10 20 30}

## conversions
$ printf 'x,s\n-2.5,cpu17\n' | tk-read |
$   tk-select -s 'a=int(x)' -s 'b=round(x)' -s 'c=int(sub(s, "\D+", ""))' -s 'd=len(str(1000))' -s 'e=int("-0x10")' -s 'f=int(s)' 2> err |
$   cells a,b,c,d,e,f; grep -c 'failed conversion: 1$' err
-2,-3,17,4,-16,
1

## replacing
$ printf 's,n\nkworker/12:3,1\n' | tk-read > t.tk
$ for e in 'sub(s, "[0-9]+", "N")' 'gsub(s, "[0-9]+", "N")' 'sub(s, "(.*)/(.*)", "\2&\1")' 'sub(s, "x", "y")' \
$     'gsub("abc", "b*", "-")' 'gsub("aaa", "^a", "b")' 'sub("a\x00b", "a.(b)", "\1")'; do
$   tk-select -s "v=$e" true t.tk | cells v --verbatim
$ done
kworker/N:3
kworker/N:N
12:3&kworker
kworker/12:3
-a-c-
baa
b

## results keep their units
$ story '0 up n=1' '1500 down n=2' | tk-read | tk-join --pair up,down > t.tk
$ tk-select -s 'a=dur * 2' -s 'b=_ts - start' -s 'c=start + 1ms' -s 'd=dur / 1ms' -s 'e=dur / 4' -s 'f=n > 1 ? dur : 0' \
$   -s 'g=_ts % 1ms' -s 'h=a + b' -f a,b,c,d,e,f,g,h true t.tk | tk-print | tail -1 | xargs
3ms 1.5ms 1.001000000s 1.5 375us 1.5ms 500us 4.5ms

## overflow and division by zero give no value, and are counted
$ printf 'x,y\n1,0\n18446744073709551615,1\n' | tk-read | tk-select -s 'q=x // y' -s 'next=x + 1' 2> err | cells q,next; cat err
,2
18446744073709551615,
tk-select: warning: results left absent for overflow, division by zero or a failed conversion: 2

## a comparison with an absent field is false, either way round
$ story '1 a x=1' '2 a x=2' '3 b y=1' | tk-read > t.tk
$ for e in 'x != 1' '!(x == 1)' 'has(x)' '!has(x)' '(has(x) ? x : y) == 1' '_event == "b" || x > 1'; do
$   tk-select "$e" t.tk | cells _event | xargs
$ done
a
a b
a a
b
a b
a b

## a syntax error shows its place
$ tk-select 'comm == "é" && prio <' 2>&1 > out; echo $?
tk-select: the expression ends where a field or a value should be
  comm == "é" && prio <
                       ^
The language is described in 'man 5 tk-expr'.
2

## common slips get their cure
$ for e in 'a = 1' 'a and b' 'not a' '1 < a < 3' 'a ~ b' 'a =~ "*.c"' 'a > 5xs' 'a == "b' 'mni(a, b)' 'a in (b)' \
$     'a > 18446744073709551616' 'sub(a, "b", "\1")' 'a =~ "(b"' 'a b'; do
$   tk-select "$e" 2>&1 | sed -n 's/^tk-select: //p'
$ done
'=' is no operator; write ==
'and' is no operator; write &&
'not' is no operator; write !
'<' cannot follow a comparison; join two with &&, or add parentheses
'b' stands where a pattern in quotes should be
the pattern's '*' has nothing to repeat; globs go with ~
'5xs' is not a time; give a number and a unit, such as 250us or 1.5s
this " is never closed
no function is called 'mni'; did you mean min?
'b' stands where a number or a string in quotes should be
'18446744073709551616' is not an integer of up to 64 bits
the pattern has no group 1
this is no regular expression: Unmatched ( or \(
'b' stands where an operator should be

## what cannot make sense is not silent
$ story '1 switch 5 S 7' '2 wakeup 5' | tk-read > t.tk
$ say() { tk-select "$@" t.tk 2>&1 > /dev/null | sed 's/^tk-select: //; s/; the input has [^(]*/ /; s/; strings go.*//'; }
$ say 'next_pdi == 7'; say 'next_comm == bash'; say 'prev_state == 1'; say 'prev_state & 2'; say 'next_pid != "7"'
$ say 'next_pid ~ "7*"'; say 'next_pid in ("7")'; say 'next_pid == pid'; say -e sched_switch 'pid == 7'
$ say -e sched_switch 'has(pid)'; say 'next_pid == 7 || pid == 5'
no record has the field 'next_pdi'; did you mean next_pid or next_prio?
no record has the field 'bash' (a string goes in quotes: "bash")
warning: 'prev_state == 1' is never true, because it is given a string and an integer
warning: 'prev_state & 2' is always absent, because it is given a string and an integer
warning: 'next_pid != "7"' is never false, because it is given an integer and a string
warning: 'next_pid ~ "7*"' is never true, because it is given an integer
warning: 'next_pid in ("7")' is never true, because it is given an integer and a string
warning: no one record has all the fields of 'next_pid == pid'; a string goes in quotes
warning: none of the chosen events has the field 'pid'

## a field that holds numbers in some records and strings in others needs no warning
$ story '1 e x=1' '2 e x=one' | tk-read | tk-select 'x != 1' 2>&1 | cells x
one

## expressions past a limit are refused
$ repeat() { awk -v text="$1" -v n="$2" 'BEGIN { while (n--) printf "%s", text }'; }
$ for e in "$(repeat '(' 50000)" "$(repeat '!' 50000)a" "a$(repeat '+a' 2000)" "a ~ '$(repeat x 1025)'" \
$     "$(repeat 'a =~ "b" || ' 65)a" 'a =~ "(((b{99}){99}){99}){99}"' "a =~ '$(repeat '(' 12)b$(repeat ')+' 12)'" \
$     "a =~ '$(repeat '(' 500)'" 'a =~ "(b*)*"' 'a =~ "(b)\1"' 'a =~ "b+?"' "a =~ '$(repeat '(^|$)' 9)'"; do
$   tk-select "$e" 2>&1 | sed -n 's/^tk-select: //p'
$ done
this is nested deeper than the limit of 100
this is nested deeper than the limit of 100
more than the limit of 2048 operators and operands; 'in' takes long lists
the pattern is longer than the limit of 1024 bytes
more than the limit of 64 regular expressions
with its repeats written out, the pattern is past the limit of 1024 parts
with its repeats written out, the pattern is past the limit of 1024 parts
the pattern's groups nest deeper than the limit of 16
the pattern repeats something that can match nothing
a pattern cannot refer back to a group
the pattern has two repeats in a row; there are no lazy ones
the pattern has too many ways to match nothing

## a long list, and a replacement that would grow without bound
$ { echo x,s; seq 1 3 30000 | sed 's/$/,ab/'; } | tk-read > t.tk
$ tk-select "x in ($(seq -s, 2 2 20000))" t.tk | summary x
$ wide='".", "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0")'
$ tk-select --head 1 -s "a=len(gsub(gsub(s, $wide, $wide)" -s "b=len(gsub(gsub(gsub(gsub(s, $wide, $wide, $wide, $wide)" true t.tk | cells a,b
3333 33330000 19996
2048,

## many different strings, past the caches of a pattern
$ { echo x,s; seq 30000 | sed 's/.*/&,frame & done/'; } | tk-read |
$   tk-select -s 'y=int(sub(s, "^\D+(\d+).*", "\1"))' 'x == y && s =~ "7 done$"' | summary y
3000 45006000 29997

## decimals in trace text count as numbers, though they are strings
$ story '1 heat t=10.5 u=9.5' '2 heat t=3 u=3.0' '3 heat t=-2.5 u=-2.50' | tk-read > t.tk
$ for e in 't > 2' 't > u' 't == u' 't * 2 in (21, -5)' 'u in (3, 9.5)' 'int(t) == 10' 'max(t, u) > 10'; do tk-select "$e" t.tk 2>&1 | cells t | xargs; done
$ tk-select --fail 'u > 10' t.tk > /dev/null; echo $?
$ story '1 heat t=10.5' '2 heat t=hot' | tk-read | tk-select 't > 2' 2>&1 > /dev/null
10.5 3
10.5
3
10.5 -2.5
10.5 3
10.5
10.5
0
tk-select: warning: 't > 2' is false where it is given a string that is no decimal number

## a regular expression that repeats is refused on a long string, where it would be slow
$ awk 'BEGIN { print "n,s"; for (n = 4096; n < 4098; n++) { printf "%d,", n; for (i = 1; i < n; i++) printf "a"; print "z" } }' | tk-read > t.tk
$ for e in 'len(s) <= 4096 && s =~ "a.*z"' 's =~ "aa?z$"' 's ~ "*a*z"'; do tk-select "$e" t.tk | cells n | xargs; done
$ for e in 's =~ "a.*z"' 'sub(s, "a+", "") == "z"'; do tk-select "$e" t.tk 2>&1 > /dev/null | cut -d';' -f1; done
4096
4096 4097
4096 4097
tk-select: 's =~ "a.*z"' met a string past the limit of 4096 bytes for a regular expression with *, + or {}
tk-select: 'sub(s, "a+", "")' met a string past the limit of 4096 bytes for a regular expression with *, + or {}
