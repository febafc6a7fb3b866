"""The vocabulary of the number grammar: number words, magnitudes, currencies and units."""

# ruff: noqa: SIM905

CARDINALS = {
    word: value
    for value, word in enumerate(
        """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen
    """.split()
    )
}
ORDINALS = {
    word: value
    for value, word in enumerate(
        """
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth
    """.split(),
        1,
    )
}
TENS = {
    word: 10 * value
    for value, word in enumerate(
        """
    twenty thirty forty fifty sixty seventy eighty ninety
    """.split(),
        2,
    )
}
ORDINAL_TENS = {word.removesuffix("y") + "ieth": value for word, value in TENS.items()}

# Each value is a power of ten.
MAGNITUDE_WORDS = {"thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
MAGNITUDE_ABBREVIATIONS = {"mn": 6, "mln": 6, "mio": 6, "bn": 9, "bln": 9}
MAGNITUDE_CHARACTERS = {"万": 4, "萬": 4, "亿": 8, "億": 8}
MAGNITUDE_LETTERS = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}

CURRENCY_SYMBOLS = "$€£¥₹₩₽₪₺฿₫₱₦₴"
CURRENCY_CODES = """
    USD EUR GBP JPY CHF CAD AUD NZD CNY RMB INR KRW SEK NOK DKK PLN CZK HUF BRL MXN ZAR SGD HKD
    RUB TRY AED kr Rs zł Kč
    """.split()

# Case matters in a symbol: mW is not MW. "in" is absent because it is usually a preposition.
UNIT_SYMBOLS = """
    % ‰ ° °C °F ℃ K mg µg μg g kg t oz lb lbs nm µm μm mm cm m km ft yd mi m2 m² km2 km² ft² m3
    m³ ha ml mL l L gal cc ms s sec min h hr hrs mph km/h kph m/s rpm Hz kHz MHz GHz khz mhz ghz
    W kW MW GW kw mw Wh kWh MWh GWh V kV mA mAh hp bhp Nm Pa kPa psi dB kcal kJ kB KB MB GB TB
    KiB MiB GiB Mbps Gbps ppm mg/dL mg/L mmol/L mmHg bpm px pts
    """.split()
UNIT_WORDS = {
    "percent": "%",
    "per cent": "%",
    "dollar": "$",
    "euro": "€",
    "yen": "¥",
    "円": "¥",
    "元": "¥",
    "원": "₩",
    "gram": "g",
    "kilogram": "kg",
    "tonne": "t",
    "metre": "m",
    "meter": "m",
    "kilometre": "km",
    "kilometer": "km",
    "centimetre": "cm",
    "centimeter": "cm",
    "mile": "mi",
    "feet": "ft",
    "litre": "L",
    "liter": "L",
}
UNIT_ALIASES = {"lbs": "lb", "hr": "h", "hrs": "h", "sec": "s", "l": "L", "ml": "mL", "℃": "°C"}
