#!/usr/bin/env python3
"""Takes a made-up term through grade-class and term, checks every mark, and times `term`.

    benchmarks/term.py [STUDENTS] [FOLDER]

Run it from the course's top folder. Its four labs come from Canvas, Blackboard, Gradescope and
Brightspace, over a change of the clocks, with three different answers each. The expected marks are
worked out here in exact fractions, from `gpulab grade`'s score for each answer.
"""

import csv
import json
import math
import os
import random
import resource
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

GPULAB = os.environ.get("GPULAB", "./gpulab")
ZONE = ZoneInfo("America/New_York")
SLIP_DAYS = 3
PERCENT_A_DAY = 10
CAP = 30
REPORT_POINTS = 20
COLUMN_POINTS = 25


@dataclass(frozen=True)
class Lab:
    name: str
    platform: str
    due: datetime
    weight: int
    mistakes: tuple[str, str]

    def answers(self) -> list[Path]:
        folder = Path("solutions", self.name)
        return [*folder.glob("*.cu"), *(folder / "mistakes" / name for name in self.mistakes)]


@dataclass(frozen=True)
class Work:
    answer: int | None  # None: nothing was handed in
    time: datetime
    extension: int
    appeal: int
    report: Fraction
    bonus: int


def deadline(month: int, day: int) -> datetime:
    return datetime(2024, month, day, 23, 59, 59, tzinfo=ZONE)


LABS = [
    Lab("00-first-kernel", "canvas", deadline(2, 9), 10, ("no_guard.cu", "launch_unchecked.cu")),
    Lab(
        "01-unified-memory",
        "blackboard",
        deadline(2, 23),
        20,
        ("explicit_copies.cu", "wrong_stride.cu"),
    ),
    Lab("02-grid-2d", "gradescope", deadline(3, 8), 30, ("guard_with_and.cu", "rows_on_x.cu")),
    Lab(
        "03-sgemm",
        "brightspace",
        deadline(3, 22),
        40,
        ("ignores_ldc.cu", "reads_c_when_beta_is_zero.cu"),
    ),
]


def gpulab(*words: str | Path, allowed: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run([GPULAB, *words], capture_output=True, text=True, check=False)
    if done.returncode not in allowed:
        sys.exit(f"gpulab {words[0]} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def make_work(lab: Lab, dice: random.Random) -> Work:
    hours = dice.randint(1, 140) if dice.random() < 0.35 else -dice.randint(0, 60)
    time = (lab.due.astimezone(UTC) + timedelta(hours=hours, minutes=-30)).astimezone(ZONE)
    answer = dice.choice([0, 0, 1, 2]) if dice.random() < 0.95 else None
    return Work(
        answer=answer,
        time=time,
        extension=dice.choice([1, 3]) if dice.random() < 0.06 else 0,
        appeal=7 if answer and dice.random() < 0.04 else 0,
        report=Fraction(dice.randint(0, 2 * REPORT_POINTS), 2),
        bonus=3 if dice.random() < 0.1 else 0,
    )


def name_in_download(lab: Lab, student: int, time: datetime) -> str:
    if lab.platform == "canvas":
        flag = "LATE_" if time > lab.due else ""
        return f"number{student}student_{flag}{1000 + student}_{900000 + student}_answer.cu"
    if lab.platform == "blackboard":
        return f"Lab 1_s_{student}_attempt_{time:%Y-%m-%d-%H-%M-%S}_answer.cu"
    if lab.platform == "brightspace":
        return f"{student}-77 - Student Number{student} - {time:%b %-d, %Y %-I%M %p}/answer.cu"
    return f"submission_{student}/answer.cu"


def write_download(path: Path, lab: Lab, works: list[Work]) -> None:
    answers = [file.read_text() for file in lab.answers()]
    metadata = ""
    with zipfile.ZipFile(path, "w") as archive:
        for student, work in enumerate(works):
            if work.answer is None:
                continue
            archive.writestr(name_in_download(lab, student, work.time), answers[work.answer])
            if lab.platform in ("blackboard", "brightspace") and student % 5 == 0:
                earlier = work.time - timedelta(days=9)
                archive.writestr(name_in_download(lab, student, earlier), answers[student % 3])
            metadata += (
                f"submission_{student}:\n  :submitters:\n  - :sid: '{500000 + student}'\n"
                f"  :created_at: {work.time.astimezone(UTC):%Y-%m-%d %H:%M:%S} Z\n"
            )
        if lab.platform == "gradescope":
            archive.writestr("submission_metadata.yml", metadata)


def write_export(path: Path, students: int) -> None:
    rows = [f"Student,ID,SIS User ID,SIS Login ID,Section,{','.join(lab.name for lab in LABS)}"]
    rows.append("Points Possible,,,," + f",{COLUMN_POINTS}" * len(LABS))
    rows += [f'"Number{i}, Student",{1000 + i},{500000 + i},s_{i},A,,,,' for i in range(students)]
    path.write_text("\n".join(rows) + "\n")


def write_policy(path: Path, term: dict[Lab, list[Work]]) -> None:
    text = (
        f'format = 1\ngradebook = "export.csv"\ntime_zone = "{ZONE}"\n[late]\nper = "day"\n'
        f'of = "maximum"\npercent = {PERCENT_A_DAY}\ncap = {CAP}\nslip_days = {SLIP_DAYS}\n'
    )
    for lab, works in term.items():
        text += (
            f'[[lab]]\nname = "{lab.name}"\nmarks = "{lab.name}"\nweight = {lab.weight}\n'
            f'due = {lab.due:%Y-%m-%d %H:%M:%S}\nby_hand = [{{ name = "report", '
            f'points = {REPORT_POINTS} }}, {{ name = "bonus", points = 5, extra = true }}]\n'
        )
        for student, work in enumerate(works):
            if work.extension:
                text += (
                    f'[[extension]]\nstudent = "s_{student}"\nlab = "{lab.name}"\n'
                    f'days = {work.extension}\nreason = "agreed"\n'
                )
    path.write_text(text)


def grade_lab(folder: Path, lab: Lab, works: list[Work]) -> None:
    """Grades it, and again after the appeals."""
    download = folder / f"{lab.name}.zip"
    write_download(download, lab, works)
    words: list[str | Path] = ["grade-class", lab.name, download, "--out", folder / lab.name]
    gpulab(*words, "--gradebook", folder / "export.csv")
    appeals = [
        f'[[adjust]]\nstudent = "{1000 + student}"\nadd = {work.appeal}\nreason = "appeal"\n'
        for student, work in enumerate(works)
        if work.appeal
    ]
    (folder / lab.name / "adjustments.toml").write_text("format = 1\n" + "".join(appeals))
    gpulab(*words, "--gradebook", folder / "export.csv")


def fill_sheets(folder: Path, term: dict[Lab, list[Work]]) -> None:
    for sheet in folder.iterdir():
        works = next(works for lab, works in term.items() if sheet.name.startswith(lab.name[3:]))
        header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
        for row in rows:
            work = works[int(row[0]) - 1000]
            if "-late" in sheet.name:
                row[-1] = f"{work.time:%Y-%m-%d %H:%M}"
            else:
                row[2:4] = [str(float(work.report)), str(work.bonus or "")]
        with sheet.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])


def scores_of(lab: Lab, folder: Path) -> list[Fraction]:
    scores = []
    for answer in lab.answers():
        report = folder / "answer.json"
        gpulab("grade", lab.name, answer, "--device=sim", f"--json={report}", allowed=(0, 1))
        scores.append(hundredths(Fraction(str(json.loads(report.read_text())["score"]))))
    return scores


def hundredths(value: Fraction) -> Fraction:
    return Fraction(math.floor(100 * value + Fraction(1, 2)), 100)


def expected_row(works: list[Work], scores: list[list[Fraction]]) -> list[Fraction]:
    """One student's cells: each lab's, then the total."""
    out_of = 100 + REPORT_POINTS
    slip_days = SLIP_DAYS
    shares = []
    for lab, work, lab_scores in zip(LABS, works, scores, strict=True):
        mark = work.report
        if work.answer is not None:
            # Deadlines are at the end of a day, so lateness is a difference of dates.
            late = max(0, (work.time.date() - lab.due.date()).days - work.extension)
            spent = min(late, slip_days)
            slip_days -= spent
            mark += min(Fraction(100), lab_scores[work.answer] + work.appeal)
            mark -= min(mark, Fraction(out_of * min(CAP, PERCENT_A_DAY * (late - spent)), 100))
        shares.append((mark + work.bonus) / out_of)
    weighted = sum(
        (lab.weight * share for lab, share in zip(LABS, shares, strict=True)), Fraction()
    )
    total = 100 * weighted / sum(lab.weight for lab in LABS)
    return [*(hundredths(COLUMN_POINTS * share) for share in shares), hundredths(total)]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(students: int, folder: Path) -> int:
    dice = random.Random(1)
    term = {lab: [make_work(lab, dice) for _ in range(students)] for lab in LABS}
    folder.mkdir(exist_ok=True)
    write_export(folder / "export.csv", students)
    write_policy(folder / "term.toml", term)
    for lab, works in term.items():
        grade_lab(folder, lab, works)
    gpulab("term", folder / "term.toml", allowed=(2,))  # asks for points, and Canvas's times
    fill_sheets(folder / "term/sheets", term)
    start = children_seconds()
    gpulab("term", folder / "term.toml")
    seconds = children_seconds() - start

    scores = [scores_of(lab, folder) for lab in LABS]
    rows = list(csv.reader((folder / "term/gradebook.csv").read_text().splitlines()))[2:]
    wrong = 0
    for student, row in zip(range(students), rows, strict=True):
        expected = expected_row([term[lab][student] for lab in LABS], scores)
        if [Fraction(cell) for cell in row[5:]] != expected:
            wrong += 1
            print(f"{row[0]} has {row[5:]}, and should have {[float(cell) for cell in expected]}")
    print(f"{students - wrong} of {students} students agree; `term` took {seconds:.2f} s of CPU")
    return 1 if wrong else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
        sys.exit(main(count, Path(sys.argv[2] if len(sys.argv) > 2 else scratch)))
