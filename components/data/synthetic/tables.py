"""Generates small fictional tables of the kinds found in reports and encyclopedias."""

from collections.abc import Callable
from random import Random

from components.records import Table

MAX_ROWS = 40

ColumnSampler = Callable[[Random, int], list[str]]


def build_name_sampler(starts: str, ends: str, joiner: str = " ") -> ColumnSampler:
    pool = [f"{start}{joiner}{end}" for start in starts.split() for end in ends.split()]
    return lambda rng, row_count: rng.sample(pool, row_count)


def build_category_sampler(categories: str) -> ColumnSampler:
    return lambda rng, row_count: rng.choices(rng.sample(categories.split(), 3), k=row_count)


def build_number_sampler(
    low: int, high: int, number_format: str = "{}", scale: int = 1
) -> ColumnSampler:
    def sample_column(rng: Random, row_count: int) -> list[str]:
        values = (rng.randint(low, high) for _ in range(row_count))
        return [number_format.format(value if scale == 1 else value / scale) for value in values]

    return sample_column


PEOPLE = build_name_sampler(
    "Ana Ben Chen Dara Elif Femi Greta Hugo Ines Jonas Kira Luis Maya Noor Omar Priya Ravi Sofia",
    "Alder Brandt Costa Diaz Eze Fischer Gray Haddad Ito Jensen Khan Lund Moreau Novak Okafor Park",
)
TOWNS = build_name_sampler(
    "Ash Bright Clear Elm Fair Glen Hazel Iron Kings Lake Mill North Oak Red Stone West",
    "ford field haven ton wick bury port dale",
    joiner="",
)
CLUBS = build_name_sampler(
    "Harbor Valley Summit River Metro Forest Coast Union Castle Bay",
    "United Rovers City Rangers Athletic Wolves Falcons",
)
WORKS = build_name_sampler(
    "Silent Golden Broken Distant Hidden Last Winter Crimson Paper Midnight",
    "Harbor Garden Road Letters Signal Island Summer Mirror Bridge",
)
PRODUCTS = build_name_sampler(
    "Basic Classic Compact Deluxe Eco Mini Pro Smart Travel",
    "Lamp Kettle Chair Speaker Backpack Monitor Blender Desk",
)
PEAKS = build_name_sampler(
    "Eagle Bear Storm Raven Snow Granite Cloud Wolf Cedar Echo", "Peak Ridge Hill Dome"
)
FIRMS = build_name_sampler(
    "Apex Boreal Cobalt Delta Ember Nova Orbit Quartz Vertex Zenith",
    "Labs Foods Energy Motors Media Systems",
)
REGIONS = build_category_sampler("North South East West Central")

# The first column names the row; the other columns are sampled.
TOPICS: list[dict[str, ColumnSampler]] = [
    {
        "Team": CLUBS,
        "Division": REGIONS,
        "Wins": build_number_sampler(0, 28),
        "Goals": build_number_sampler(12, 90),
        "Goal difference": build_number_sampler(-30, 40),
        "Attendance": build_number_sampler(1200, 48000, "{:,}"),
    },
    {
        "Town": TOWNS,
        "Region": REGIONS,
        "Population": build_number_sampler(900, 95000, "{:,}"),
        "Area (km2)": build_number_sampler(35, 990, "{:.1f}", 10),
        "Founded": build_number_sampler(1650, 1960),
        "Schools": build_number_sampler(1, 30),
    },
    {
        "Film": WORKS,
        "Genre": build_category_sampler("Drama Comedy Thriller Western Musical Horror"),
        "Director": PEOPLE,
        "Year": build_number_sampler(1960, 2024),
        "Minutes": build_number_sampler(78, 175),
        "Awards": build_number_sampler(0, 12),
    },
    {
        "Product": PRODUCTS,
        "Color": build_category_sampler("Black White Red Blue Green Silver"),
        "Price": build_number_sampler(5, 240, "${}"),
        "Stock": build_number_sampler(0, 95),
        "Rating": build_number_sampler(20, 50, "{:.1f}", 10),
        "Supplier": FIRMS,
    },
    {
        "Employee": PEOPLE,
        "Department": build_category_sampler("Sales Design Finance Support Research Legal"),
        "Office": TOWNS,
        "Age": build_number_sampler(21, 66),
        "Projects": build_number_sampler(1, 18),
        "Overtime hours": build_number_sampler(0, 60),
    },
    {
        "Mountain": PEAKS,
        "Difficulty": build_category_sampler("Easy Moderate Hard Expert"),
        "Height (m)": build_number_sampler(640, 4800),
        "Routes": build_number_sampler(1, 24),
        "Nearest town": TOWNS,
        "Huts": build_number_sampler(0, 9),
    },
    {
        "Athlete": PEOPLE,
        "Sport": build_category_sampler("Rowing Cycling Fencing Swimming Judo Archery"),
        "Club": CLUBS,
        "Gold medals": build_number_sampler(0, 14),
        "Points": build_number_sampler(10, 99),
        "Starts": build_number_sampler(4, 60),
    },
    {
        "Company": FIRMS,
        "Market": build_category_sampler("Europe Asia Africa America Oceania"),
        "Staff": build_number_sampler(15, 900),
        "Profit ($m)": build_number_sampler(-90, 450, "{:.1f}", 10),
        "Stores": build_number_sampler(2, 80),
        "Founded": build_number_sampler(1920, 2020),
    },
    {
        "Book": WORKS,
        "Author": PEOPLE,
        "Language": build_category_sampler("English Spanish French German Italian Polish"),
        "Pages": build_number_sampler(96, 720),
        "Copies": build_number_sampler(1, 40),
        "Year": build_number_sampler(1900, 2024),
    },
    {
        "Station": TOWNS,
        "Weather": build_category_sampler("Sunny Cloudy Rainy Foggy Windy"),
        "Temperature (C)": build_number_sampler(-12, 34),
        "Rainfall (mm)": build_number_sampler(0, 85),
        "Wind speed": build_number_sampler(2, 70),
        "Region": REGIONS,
    },
]


def generate_table(rng: Random, row_count: int, column_count: int) -> Table:
    topic = rng.choice(TOPICS)
    first, *others = topic
    headers = [first, *rng.sample(others, min(column_count - 1, len(others)))]
    cells = [topic[header](rng, row_count) for header in headers]
    return Table(headers, [list(row) for row in zip(*cells, strict=True)])
