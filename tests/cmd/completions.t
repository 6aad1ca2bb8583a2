Completions, in the real shells.

## what is offered for options, choices, names and files
$ offer() { $BUILD/libexec/tk/tk-complete "$@" | cut -f1 | xargs; }
$ story '1 wakeup 7' '2 switch 0 R 7' '3 bad$(x) n=1' > t.txt; tk-read t.txt > t.tk
$ offer 1 --p tk-latency --p
$ offer 2 '' tk-latency --wake-event
$ offer 1 --wake-event=wake tk-latency --wake-event=wake
$ offer 3 '' tk-read t.txt -e
$ offer 2 pid,next_p tk-print -f pid,next_p t.tk
$ offer 1 prev_s tk-hist prev_s t.tk
$ offer 2 '' tk-hist latency
$ offer 2 '' tk-print --split
--preempt --pass
waking wakeup
--wake-event=wakeup
sched_switch sched_wakeup
pid,next_pid pid,next_prio
prev_state
:files
:folders

## bash, zsh and fish complete an option, an event, a field and a file
$ need tmux bash zsh fish
$ story '1 wakeup 7' '2 switch 0 R 7' > trace.txt; tk-read trace.txt > stored.tk
$ export HOME=$BUILD/test-home; mkdir -p $HOME/.local/share/fish/generated_completions
$ terminal() { tmux -S "$PWD/socket" -f /dev/null "$@"; }
$ await() { for _ in $(seq 300); do terminal capture-pane -pt "$shell" | grep -q -e "$1" && return; sleep 0.1; done; echo "$shell: no $1"; }
$ try() { terminal send-keys -t "$shell" C-u "$1" Tab; await "$2"; }
$ for shell in bash zsh fish; do
$   case $shell in
$   bash) start='bash --norc' load=". $ROOT/completions/tk.bash" ;;
$   zsh) start='zsh -f' load="fpath+=$ROOT/completions; autoload compinit; compinit -uD" ;;
$   fish) start='fish -N' load="source $ROOT/completions/tk.fish; set fish_autosuggestion_enabled 0" ;;
$   esac
$   terminal new-session -d -x 200 -s $shell "$start"
$   terminal send-keys -t $shell "$load; echo loaded | tr a-z A-Z" Enter; await LOADED
$   try 'tk-latency --bl' 'tk-latency --blame'
$   try 'tk-read trace.txt -e sched_sw' '-e sched_switch'
$   try 'tk-print stored.tk --fields=pid,next_c' '=pid,next_comm'
$   try 'tk-info sto' 'tk-info stored.tk'
$   echo $shell
$ done; terminal kill-server
bash
zsh
fish
