"""Generate five deterministic business spreadsheets for the held-out evaluation."""

import csv
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

type Cell = str | int | float | date | None
type Row = list[Cell]

FIRST_NAMES = (
    "Alina,Bertram,Carys,Devon,Esme,Farid,Greta,Hollis,Imani,Joaquin,Keiko,Lorcan,Maren,Nikhil,"
    "Odette,Pavel,Renata,Soren,Tamsin,Yusuf"
)
LAST_NAMES = (
    "Ashgrove,Brindley,Calloran,Dunmere,Eskildt,Farrowby,Galvane,Hartwick,Ivarro,Kestrin,"
    "Lindqvar,Marchetto,Norcott,Okandu,Pellerby,Quillane,Rosvold,Tavarre,Vantrell,Wexcombe"
)


def sample_names(rng: Random, name_count: int) -> list[str]:
    """Return `name_count` distinct fictional person names."""
    pairs = list(product(FIRST_NAMES.split(","), LAST_NAMES.split(",")))
    return [" ".join(pair) for pair in rng.sample(pairs, name_count)]


def sample_dates(rng: Random, start: date, end: date, date_count: int) -> list[date]:
    """Return `date_count` sorted dates in the closed interval from `start` to `end`."""
    day_count = (end - start).days + 1
    return sorted(start + timedelta(days=rng.randrange(day_count)) for _ in range(date_count))


def choose_weighted(rng: Random, weights: dict[str, int]) -> str:
    """Return a key of `weights` with probability proportional to its value."""
    return rng.choices(list(weights), list(weights.values()))[0]


def write_csv(path: Path, header: str, rows: Sequence[Row]) -> None:
    """Write the comma-delimited `header` and `rows` to `path` as UTF-8 CSV."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(header.split(","))
        writer.writerows(rows)


def write_xlsx(path: Path, header: str, rows: Sequence[Row], formats: dict[str, str]) -> None:
    """Write `header` and `rows` to `path`; `formats` maps column letters to number formats."""
    workbook = Workbook()
    worksheet = workbook.worksheets[0]
    worksheet.append(header.split(","))
    for row in rows:
        worksheet.append(row)
    for index, cell in enumerate(worksheet[1], 1):
        cell.font = Font(bold=True)
        worksheet.column_dimensions[get_column_letter(index)].width = 20
    for column_letter, number_format in formats.items():
        for cell in worksheet[column_letter][1:]:
            cell.number_format = number_format
    worksheet.freeze_panes = "A2"
    workbook.save(path)


def write_capital_projects(path: Path) -> None:
    """Write 36 capital projects and a Total row to `path`."""
    rng = Random(4101)
    managers = sample_names(rng, 6)
    sites = ["Alderwick", "Brayfield", "Corvale", "Dunhollow", "Elmstead"]
    categories = {
        "Roof Replacement": "Building",
        "Loading Dock Extension": "Building",
        "Office Refit": "Building",
        "Solar Array": "Energy",
        "LED Retrofit": "Energy",
        "Boiler Upgrade": "Energy",
        "Sprinkler Upgrade": "Safety",
        "Access Control": "Safety",
        "Network Refresh": "IT",
        "Packing Line": "Equipment",
    }
    projects = rng.sample(list(product(sites, categories)), 36)
    start_dates = sample_dates(rng, date(2024, 6, 1), date(2025, 9, 30), len(projects))
    rows: list[Row] = []
    total_budget = total_spent = 0
    for (site, scope), start_date in zip(projects, start_dates, strict=True):
        status = choose_weighted(rng, {"Complete": 4, "In Progress": 5, "On Hold": 2})
        completion = 100 if status == "Complete" else rng.randrange(10, 95, 5)
        budget = rng.randrange(18_000, 480_000, 500)
        spent = round(budget * completion / 100 * rng.uniform(0.8, 1.18))
        total_budget += budget
        total_spent += spent
        rows.append(
            [
                f"{site} {scope}",
                site,
                categories[scope],
                rng.choice(managers),
                f"{start_date:%m/%d/%Y}",
                status,
                f"${budget:,}",
                f"${spent:,}",
                f"{completion}%",
            ]
        )
    rows.append(["Total", "", "", "", "", "", f"${total_budget:,}", f"${total_spent:,}", ""])
    header = "Project,Site,Category,Project Manager,Start Date,Status,Budget,Spent to Date,% Done"
    write_csv(path, header, rows)


def write_rent_roll(path: Path) -> None:
    """Write 164 commercial property units to `path`."""
    rng = Random(4202)
    prefixes = (
        "Arvenna,Bluecairn,Cindral,Dovetree,Everloch,Fennmark,Glenvara,Halcombe,Istrel,Junipex,"
        "Korrin,Larkmoor,Mossgate,Nuvero,Orrisdale,Pinequay,Ravelin,Solmere,Thornlea,Velmont"
    )
    suffixes = "Trading,Design,Partners,Labs,Foods,Supply,Media,Health,Systems,Group"
    tenants = rng.sample(list(product(prefixes.split(","), suffixes.split(","))), 164)
    buildings = {"Harlow Court": 44, "Millrace Plaza": 38, "Quarry Point": 29, "Tern Wharf": 53}
    annual_rates = {"Office": 29, "Retail": 37, "Warehouse": 13}
    rows: list[Row] = []
    for building, unit_count in buildings.items():
        initials = "".join(word[0] for word in building.split())
        for index in range(unit_count):
            unit_type = choose_weighted(rng, {"Office": 5, "Retail": 3, "Warehouse": 2})
            area = rng.randrange(600, 12_000 if unit_type == "Warehouse" else 5_500, 5)
            row: Row = [f"{initials}-{101 + index}", building, unit_type, area]
            if rng.random() < 0.12:
                rows.append([*row, "Vacant", None, None, None, None, None])
                continue
            rent = round(area * annual_rates[unit_type] * rng.uniform(0.85, 1.2) / 12)
            lease_start = date(2019, 1, 1) + timedelta(days=rng.randrange(2_400))
            lease_end = date(2026, 1, 1) + timedelta(days=rng.randrange(1_826))
            balance = round(rent * rng.uniform(0.2, 2.5), 2) if rng.random() < 0.2 else 0
            tenant = " ".join(tenants.pop())
            rows.append([*row, "Leased", tenant, lease_start, lease_end, rent, balance])
    header = "Unit,Building,Type,Sq Ft,Status,Tenant,Lease Start,Lease End,Monthly Rent,Balance Due"
    formats = {
        "D": "#,##0",
        "G": "yyyy-mm-dd",
        "H": "yyyy-mm-dd",
        "I": '"$"#,##0',
        "J": '"$"#,##0.00',
    }
    write_xlsx(path, header, rows, formats)


def write_expense_claims(path: Path) -> None:
    """Write 720 employee expense claims to `path`."""
    rng = Random(4303)
    departments = {"Sales": 5, "Engineering": 3, "Marketing": 3, "Operations": 3, "Finance": 2}
    employees = {name: choose_weighted(rng, departments) for name in sample_names(rng, 32)}
    approvers = dict(zip(departments, sample_names(rng, len(departments)), strict=True))
    typical_amounts = {
        "Airfare": 420,
        "Hotel": 310,
        "Meals": 48,
        "Taxi": 27,
        "Training": 560,
        "Office Supplies": 36,
    }
    weights = dict(zip(typical_amounts, [3, 4, 7, 5, 1, 2], strict=True))
    rows: list[Row] = []
    for index, claim_date in enumerate(
        sample_dates(rng, date(2025, 1, 1), date(2025, 12, 31), 720)
    ):
        employee = rng.choice(list(employees))
        category = choose_weighted(rng, weights)
        status = choose_weighted(rng, {"Approved": 82, "Pending": 11, "Rejected": 7})
        amount = typical_amounts[category] * rng.lognormvariate(0, 0.5)
        rows.append(
            [
                f"EX-{2001 + index}",
                f"{claim_date:%d-%b-%Y}",
                employee,
                employees[employee],
                category,
                f"£{amount:,.2f}",
                choose_weighted(rng, {"Yes": 9, "No": 1}),
                status,
                None if status == "Pending" else approvers[employees[employee]],
            ]
        )
    write_csv(path, "Claim No,Date,Employee,Dept,Category,Amount,Receipt?,Status,Reviewed By", rows)


def write_production_log(path: Path) -> None:
    """Write 1,500 factory production batches to `path`."""
    rng = Random(4404)
    supervisors = sample_names(rng, 7)
    products = ["Oat Bar", "Granola", "Rice Cake", "Muesli", "Protein Bite", "Seed Cracker"]
    reasons = {"Changeover": 5, "Jam": 6, "Material Shortage": 2, "Cleaning": 3, "Breakdown": 2}
    rows: list[Row] = []
    run_dates = sample_dates(rng, date(2025, 1, 2), date(2025, 9, 30), 1_500)
    for index, run_date in enumerate(run_dates):
        target = rng.randrange(2_000, 9_001, 250)
        produced = round(target * rng.uniform(0.82, 1.07))
        reason = choose_weighted(rng, reasons) if rng.random() < 0.4 else None
        downtime = rng.randint(5, 240 if reason == "Breakdown" else 70) if reason else 0
        rows.append(
            [
                f"B{50_001 + index}",
                run_date,
                f"Line {rng.randint(1, 4)}",
                choose_weighted(rng, {"Day": 5, "Evening": 4, "Night": 3}),
                rng.choice(supervisors),
                rng.choice(products),
                target,
                produced,
                round(produced * rng.uniform(0.002, 0.045)),
                downtime,
                reason,
            ]
        )
    header = (
        "Batch,Run Date,Line,Shift,Supervisor,Product,Target Units,Units Produced,Units Scrapped,"
        "Downtime (min),Downtime Reason"
    )
    write_xlsx(path, header, rows, {"B": "yyyy-mm-dd", "G": "#,##0", "H": "#,##0"})


def write_car_rentals(path: Path) -> None:
    """Write 100,000 car rentals to `path`."""
    rng = Random(4505)
    branches = {
        "Denver": 14,
        "Phoenix": 13,
        "Orlando": 19,
        "Seattle": 10,
        "Austin": 9,
        "Boston": 11,
        "Nashville": 7,
        "Portland": 6,
        "Omaha": 3,
        "Tampa": 8,
    }
    daily_rates = {"Economy": 39, "Compact": 46, "Midsize": 55, "SUV": 79, "Van": 92, "Luxury": 138}
    class_weights = dict(zip(daily_rates, [24, 20, 23, 21, 7, 5], strict=True))
    channels = {"Website": 40, "Mobile App": 24, "Travel Agent": 14, "Walk-in": 9, "Corporate": 13}
    ratings = {"1": 3, "2": 5, "3": 15, "4": 34, "5": 35, "": 8}
    rows: list[Row] = []
    pickup_dates = sample_dates(rng, date(2024, 1, 1), date(2025, 12, 31), 100_000)
    for index, pickup_date in enumerate(pickup_dates):
        vehicle_class = choose_weighted(rng, class_weights)
        day_count = min(30, 1 + int(rng.expovariate(0.28)))
        multiplier = (1.2 if pickup_date.month in (6, 7, 8) else 1) * rng.uniform(0.85, 1.25)
        multiplier *= 1.06 if pickup_date.year == 2025 else 1
        rows.append(
            [
                f"R{300_001 + index}",
                pickup_date.isoformat(),
                choose_weighted(rng, branches),
                vehicle_class,
                choose_weighted(rng, channels),
                day_count,
                f"${daily_rates[vehicle_class] * day_count * multiplier:,.2f}",
                choose_weighted(rng, ratings),
            ]
        )
    header = "Rental ID,Pickup Date,Branch,Vehicle Class,Booking Channel,Days,Revenue,Rating"
    write_csv(path, header, rows)


def write_sheets(output_directory: Path) -> None:
    """Write all five spreadsheets to `output_directory`, creating it if necessary."""
    output_directory.mkdir(parents=True, exist_ok=True)
    write_capital_projects(output_directory / "capital_projects.csv")
    write_rent_roll(output_directory / "rent_roll.xlsx")
    write_expense_claims(output_directory / "expense_claims.csv")
    write_production_log(output_directory / "production_log.xlsx")
    write_car_rentals(output_directory / "car_rentals.csv")
