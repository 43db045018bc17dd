# Usage: gnuplot -c timeline.gnuplot ROWS >PICTURE, with ROWS from timeline.jq.
set datafile separator tab
stats ARG1 using 2:4 nooutput

set terminal svg size 760,330 font "sans-serif,13" background "white"
set title "Four items, fetched by an I/O pool and digested by a CPU pool"
set format x "%g ms"
set xrange [0:STATS_max_y]
set yrange [STATS_max_x + 0.6:-0.6]
set ytics scale 0
set key below horizontal samplen 1
set style fill solid border rgb "white"

kinds = "park job task loop blocking"
colours = "#dddddd #0072b2 #009e73 #e69f00 #cc79a7"
half_heights = "0.36 0.36 0.24 0.24 0.24"
row_of(kind) = strcol(1) eq kind ? column(2) : NaN

plot for [i = 1:words(kinds)] ARG1 \
        using (($3 + $4) / 2):(row_of(word(kinds, i))):(($4 - $3) / 2):(real(word(half_heights, i))) \
        title word(kinds, i) with boxxyerror lc rgb word(colours, i), \
    "" using 3:(row_of("steal")) title "steal" with points pt 13 ps 0.8 lc rgb "black", \
    "" using (0):2:ytic(5) notitle with dots lc rgb "white"
