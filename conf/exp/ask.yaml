# @package _global_
# One cited answer: table=FILE or documents=DIR, and question=TEXT or questions=FILE
defaults:
  - override /model: null
  - override /template: auto

command: ask
table: null
documents: null
question: null # with neither this nor `questions`, they are read from the terminal
questions: null # a text file, with a question on each line
trained: null # a store key or directory; null is the latest, unless `model` is given
base: null # the trained model's base model, if its directory has moved

# How the file is read; null detects each. See docs/tables.md.
encoding: null
sheet: null
header_rows: null
decimal_separator: null
date_order: null

ask:
  _target_: footnote.commands.Ask
  table: ${table}
  documents: ${documents}
  question: ${question}
  questions: ${questions}
  trained: ${trained}
  base: ${base}
  model: ${oc.select:model,null}
  template: ${template}
  encoding: ${encoding}
  sheet: ${sheet}
  header_rows: ${header_rows}
  decimal_separator: ${decimal_separator}
  date_order: ${date_order}
  grounding: ${reward.scorers.grounding}
