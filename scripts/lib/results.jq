# Turn an entry of Meson's testlog.json into one line of TAP for each test that it ran.

(.stdout // "" | split("\n")) as $lines
| (if any($lines[]; test("^1\\.\\.[0-9]")) then [$lines[] | select(test("^(not )?ok"))] else [] end)
  as $subtests
| $subtests[],
  if .result == "OK" or .result == "EXPECTEDFAIL" then
    select($subtests == []) | "ok - \(.name)"
  elif .result == "SKIP" then
    select($subtests == []) | "ok - \(.name) # SKIP"
  else
    # A leak or a crash can fail a program whose tests all say that they passed.
    select(any($subtests[]; startswith("not ok")) | not) | "not ok - \(.name): \(.result)"
  end
