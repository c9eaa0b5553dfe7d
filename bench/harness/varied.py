"""Tasks as a large site might have them, as rows and as a crontab. Each run draws the same ones."""

import json
import time
from collections.abc import Iterator
from random import Random

from harness.daemon import Row

DAY_SECONDS = 86_400
TEAMS = ["billing", "search", "mail", "reports", "storage", "accounts", "analytics"]
CHORES = ["backup", "sync", "cleanup", "export", "reindex", "digest", "rotate-keys", "renew"]
ZONES = ["UTC", "America/New_York", "America/Sao_Paulo", "Europe/Berlin", "Europe/London", "Asia/Kolkata"]


def name_of(index: int) -> str:
    return f"{TEAMS[index % len(TEAMS)]}-{CHORES[index % len(CHORES)]}-{index}"


def cron(random: Random) -> str:
    minute, hour, day = random.randrange(60), random.randrange(24), random.randrange(1, 29)
    return random.choice([
        f"{minute} {hour} * * *",
        f"{minute} * * * *",
        f"*/{random.choice([2, 5, 10, 15, 30])} * * * *",
        f"{minute} {hour} * * {random.choice(['0', '6', '1-5', 'mon', 'mon,wed,fri'])}",
        f"{minute} {hour} {day} * *",
        f"{minute} {hour} {day} {random.choice(['1,4,7,10', '*/2', 'jan'])} *",
        f"{minute % 30},{minute % 30 + 30} 8-18 * * 1-5",
        random.choice(["@hourly", "@daily", "@weekly", "@monthly"]),
    ])


def command(random: Random, index: int) -> str:
    """No such program exists."""
    name = name_of(index)
    return random.choice([
        f"/opt/example/bin/job {name}",
        f"/opt/example/bin/job {name} --quiet > /dev/null 2>&1",
        f"cd /opt/example && bin/job {name} --limit {random.randrange(5000)} >> log/jobs.log 2>&1",
        f'test -x /opt/example/bin/job && /opt/example/bin/job {name} --label "nightly run"',
    ])


def schedule(random: Random, index: int) -> Row:
    """Nothing falls due within a day, so a daemon can serve these rows and start none of them."""
    later = time.gmtime(time.time() + random.randrange(2 * DAY_SECONDS, 30 * DAY_SECONDS))
    moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", later)
    match index % 10:
        case 0 | 1:
            return {"interval": random.choice(["30s", "5m", "90m", "1h30m", "2 hours"]), "start_at": moment}
        case 2:
            return {"fixed_delay": random.choice(["36h", "2d", "7d"])}
        case 3:
            return {"run_at": moment}
        case 4 if index % 100 == 4:
            return {"after_task": name_of(index - 4)}
    return {"cron": cron(random), "timezone": random.choice(ZONES), "start_at": moment}


def action(random: Random, index: int) -> Row:
    match random.randrange(6):
        case 0:
            return {"argv": json.dumps(["/opt/example/bin/job", name_of(index), "--verbose"])}
        case 1:
            return {
                "url": f"https://api.example.invalid/jobs/{name_of(index)}",
                "headers": '{"Accept": "application/json"}',
                "input": json.dumps({"customer": random.randrange(10**6)}),
            }
        case _:
            return {"command": command(random, index)}


def extras(random: Random, index: int) -> Row:
    team = TEAMS[index % len(TEAMS)]
    choices: list[Row] = [
        {},
        {"timeout": random.choice(["30s", "10m", "2h"])},
        {"retries": random.randrange(1, 6), "retry_delay": "1m", "tags": f"{team},critical"},
        {"description": f"Kept by {team} for customer {random.randrange(10**6)}", "tags": team},
        {"overlap": "queue", "mutex": team, "missed": "skip"},
    ]
    return random.choice(choices)


def rows(count: int) -> Iterator[Row]:
    random = Random(1)
    for index in range(count):
        yield {
            "name": name_of(index),
            **schedule(random, index),
            **action(random, index),
            **extras(random, index),
        }


def crontab_jobs(count: int) -> list[tuple[str, str]]:
    """The schedule and the command of each."""
    random = Random(1)
    return [(cron(random), command(random, index)) for index in range(count)]


def crontab(jobs: list[tuple[str, str]]) -> str:
    lines = ["SHELL=/bin/sh", "PATH=/usr/local/bin:/usr/bin:/bin"]
    for index, (when, what) in enumerate(jobs):
        if index % 1000 == 0:
            lines += ["", f"MAILTO={TEAMS[index % len(TEAMS)]}@example.invalid"]
        if index % 5 == 0:
            lines.append(f"# Ask {TEAMS[index % len(TEAMS)]} before changing this")
        lines.append(f"{when}\t{what}")
    return "\n".join(lines) + "\n"
