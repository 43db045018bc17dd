# Usage: gnuplot -c sweep.gnuplot DATA >PICTURE, with DATA from skua-sizing --data.
# Columns: threads, jobs a second, p99 in ms; and the formula's size, wait, compute, rate and CPUs.
stats ARG1 using (formula = $4, wait = $5, compute = $6, rate = $7, cpus = $8, $1) nooutput

set terminal svg size 760,420 font "sans-serif,13" background "white"
set title sprintf("Jobs that wait %g ms and compute %g ms, %.0f a second, on %.0f CPUs", \
    wait, compute, rate, cpus)
set xlabel "threads"
set ylabel "jobs a second" textcolor rgb "#0072b2"
set y2label "p99 latency, ms" textcolor rgb "#d55e00"
set xrange [0:]
set yrange [0:rate * 1.15]
set ytics nomirror
set y2tics
set logscale y2
set grid linecolor rgb "#cccccc"
set key right center
set arrow from formula, graph 0 to formula, graph 1 nohead dashtype 2
set label sprintf("the formula: %.0f", formula) at formula, graph 0.05 offset 0.7, 0

plot ARG1 using 1:2 title "throughput" with linespoints pt 7 ps 0.6 lw 2 lc rgb "#0072b2", \
    "" using 1:3 axes x1y2 title "p99 latency" with linespoints pt 5 ps 0.6 lw 2 lc rgb "#d55e00"
