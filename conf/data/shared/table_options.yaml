# How table files are read. A null setting is inferred from the file; see docs/tables.md.
encoding: null # of a text file that is not UTF-8, such as cp1251; null is Windows-1252
sheet: null # the name of one sheet; null reads every visible sheet
header_rows: null # 0 to 5
decimal_separator: null # point or comma, for columns that allow both
date_order: null # dmy or mdy, for columns that allow both
