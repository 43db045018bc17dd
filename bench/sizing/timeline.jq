# A trace as rows for timeline.gnuplot: event, row, start and end in ms, thread.
(.traceEvents | map(select(.name == "thread_name")) | sort_by(.args.name)) as $threads
| .traceEvents[]
| select(.ts)
| .tid as $tid
| ($threads | map(.tid) | index($tid)) as $row
| [.name, $row, .ts / 1000, (.ts + (.dur // 0)) / 1000, $threads[$row].args.name]
| @tsv
