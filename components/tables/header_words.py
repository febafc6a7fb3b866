"""What a column's header says about its numbers."""

import re

_IDENTIFIERS = "year|season|date|rank|id|code|zip|sku|no"
_POSITIONS = "place|pos|position"

# The numbers name a row. The header's last word decides, since "Year 1 cost" is a cost.
LABEL_HEADER = re.compile(
    rf"(?i)(\b({_IDENTIFIERS}|number)\.?|#)$"
    rf"|^({_POSITIONS}|episode|week|game|round|match|order|invoice)\.?$"
)
# The sum of the numbers means nothing.
NON_ADDITIVE_HEADER = re.compile(
    rf"(?i)\b({_IDENTIFIERS}|{_POSITIONS}|founded|age|rating|rate|average|temperature|speed"
    r"|height)\b|#"
)
