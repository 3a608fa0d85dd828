"""The memory of an invented project that sells ferry tickets, and what each question should bring.

A model wrote the texts and labelled the questions. Most topics have one text that holds the answer
and others that only share its words. A question is labelled with a phrase of that one text.
"""

# ruff: noqa: E501

# Days ago, subject, body.
FINDINGS = [
    (
        3,
        "Seat holds expire after 8 minutes, not 15",
        "`HOLD_SECONDS` in booking/holds.py overrides the setting, so a slow checkout loses its seats.",
    ),
    (
        40,
        "Seat map colours",
        "Held seats are amber and sold seats are grey. The legend is in web/seatmap.ts.",
    ),
    (
        12,
        "Refunds go to the original card only",
        "The gateway rejects any other card, so an expired card needs a manual bank transfer.",
    ),
    (
        13,
        "Refund emails use the old logo",
        "The template is cached at the mail provider. It shows the card's last four digits.",
    ),
    (
        25,
        "The timetable import skips sailings after midnight",
        "The harbour writes 24:30 for half past midnight, and `parse_time` in timetable/feed.py drops that row without a warning.",
    ),
    (
        8,
        "The timetable page is cached for an hour",
        "A cancelled sailing stays visible until then. Purge it with `make purge`.",
    ),
    (
        60,
        "Timetable feed address",
        "The harbour publishes the feed at six each morning. The import runs ten minutes later.",
    ),
    (
        18,
        "Vehicle deck capacity is in lane metres",
        "It is not a count of cars. A caravan takes 12 metres, so the deck can be full with few vehicles.",
    ),
    (
        19,
        "Vehicle height check",
        "Anything above 2.1 metres must go on the lower deck. The form asks only for vans.",
    ),
    (
        33,
        "Boarding pass barcodes need a quiet zone",
        "The gate scanners cannot read a barcode with under 4 mm of white margin. See tickets/pdf.py.",
    ),
    (
        5,
        "Boarding pass font",
        "The pass embeds its font, which adds 300 KB to each file made by tickets/pdf.py.",
    ),
    (
        70,
        "Gate scanners work offline for two hours",
        "They keep the passenger list and upload their scans later, so one ticket can board twice.",
    ),
    (
        22,
        "test_checkout_flow is flaky",
        "It races with the hold sweeper. Freeze the clock with the `frozen` fixture.",
    ),
    (
        21,
        "The checkout button is disabled while a request runs",
        "This prevents a second order on a double click.",
    ),
    (
        45,
        "Migrations must not lock the bookings table",
        "Create an index with CONCURRENTLY. A plain one blocked sales for eleven minutes.",
    ),
    (
        44,
        "Migrations are numbered by date",
        "Two branches then never choose the same number. The table of applied ones is `schema_log`.",
    ),
    (
        9,
        "Start the queue before the worker",
        "Otherwise: ConnectionRefusedError: broker socket /run/queue.sock is not listening",
    ),
    (
        10,
        "The worker logs to the journal",
        "Its broker connection is named after the host. Errors are also counted in the metrics.",
    ),
    (
        28,
        "Regenerate the fare fixtures after a price change",
        "Else the suite stops with KeyError: fare band missing for route in fares/bands.py",
    ),
    (
        29,
        "Child fares apply by age on the sailing date",
        "Not on the booking date. A child who turns 16 in between pays the adult fare.",
    ),
    (
        2,
        "Fare rounding",
        "Every fare is rounded up to ten cents in fares/bands.py, after the discount.",
    ),
    (
        52,
        "Resident discounts need a verified postcode",
        "The island council's list is refreshed monthly, so new residents are refused for weeks.",
    ),
    (
        51,
        "Discount codes are upper case",
        "The form converts them. A code cannot be combined with a season ticket.",
    ),
    (
        15,
        "Storm cancellations send SMS in batches of 50",
        "The provider throttles us above that and silently drops the rest.",
    ),
    (
        16,
        "SMS sender name",
        "It is limited to eleven characters. Reminders and cancellations share it.",
    ),
    (
        36,
        "Departure times are stored as local time",
        "On the night when the clocks go back, the 01:30 sailing exists twice and the manifest merges them.",
    ),
    (
        37,
        "The manifest is sent to the coastguard",
        "It goes out 15 minutes before departure, as CSV, from manifest/export.py.",
    ),
    (
        80,
        "Staging shares the production payment account",
        "Never run the load test there: it makes real charges.",
    ),
    (
        6,
        "Staging is rebuilt every Monday",
        "Its database is a scrubbed copy. The load balancer keeps its address.",
    ),
    (
        48,
        "Pet cabins are sold as an extra",
        "They have no inventory of their own, so they can be oversold.",
    ),
    (47, "Cabin photos", "They are resized on upload. Each cabin class has three."),
    (
        31,
        "Wheelchair spaces are released two hours before departure",
        "Unsold ones become ordinary seats, and the release cannot be undone.",
    ),
    (
        90,
        "Season tickets renew on the first of the month",
        "A failed renewal is retried three times, and then the ticket lapses without an email.",
    ),
    (
        55,
        "Webhook signatures cover the raw body",
        "Parsing the JSON first reorders its keys and the signature check fails. See payments/webhook.py.",
    ),
    (4, "Webhook log", "payments/webhook.py logs each event's type. The body is left out."),
    (
        64,
        "Freight invoices use net prices",
        "Passenger receipts use gross prices. Mixing them counts the tax twice.",
    ),
    (
        27,
        "The kiosk runs an old browser",
        "It has no optional chaining, so web/kiosk.ts must be compiled for ES2017 or the screen stays blank.",
    ),
    (
        26,
        "Kiosk receipts",
        "The printer takes 58 mm paper. The screen shows a warning when it runs low.",
    ),
]

# Days ago, what was asked, the answer.
REPORTS = [
    (
        7,
        "find out why the evening sailing was overbooked",
        """## Summary

The evening crossing on Friday sold 14 more seats than the vessel has. I read the booking path and replayed that day's requests.

## Cause

Availability is read from the replica, which lags by up to four seconds under load. Two buyers therefore both see the last seats, because nothing checks the count again on the primary.

## What I changed

- booking/availability.py reads from the primary
- booking/holds.py takes a row lock
- tests/test_holds.py has a new case

## Still open

Group bookings bypass holds entirely, so a coach party can still oversell a sailing. That must be solved in booking/groups.py.""",
    ),
    (
        11,
        "why is the route search slow?",
        """## Measurements

| Page | Before | After |
|---|---|---|
| Route search | 2400 ms | 180 ms |
| Seat map | 300 ms | 290 ms |

## Cause

The search loads the fares of each sailing with a query of its own, about 90 for a week. I now prefetch them in search/routes.py.

## Do not cache the result

A cached result would show prices from before a surge change, and we must honour any price that we have shown.""",
    ),
    (
        20,
        "review the currency conversion",
        """## Verdict

Conversion is correct for euros and pounds.

## Problem

Icelandic krona has no minor unit, but payments/amounts.py multiplies every amount by 100, so those customers would be charged a hundred times too much.

## Code

```python
def to_minor(amount, currency):
    return int(amount * 100)
```

## Rates

Exchange rates are fetched at noon and kept for a day. A refund uses the rate of the purchase.""",
    ),
    (
        34,
        "upgrade the PDF library",
        """## Done

The PDF library is at version 5. Boarding passes, receipts and freight invoices all render.

## Watch out

Version 5 no longer falls back to another font, so Greek and Polish passenger names print as empty boxes unless the wide font is installed in the image.

## Files

tickets/pdf.py, tickets/receipt.py, freight/invoice.py, deploy/Dockerfile""",
    ),
    (
        42,
        "look into the login complaints",
        """## Findings

Customers are logged out when they come back from the bank's confirmation page. The session cookie is SameSite=Strict, so the browser does not send it on that redirect.

## Ruled out

The session store never evicted anything that week. Password resets work.

## Suggestion

Use Lax for the session cookie, and keep Strict for the admin cookie.""",
    ),
    (
        58,
        "can we restore from the backups?",
        """## Result

I restored last night's dump into an empty database in 35 minutes.

## Gap

Uploaded customs documents are not in any backup, because they live on the web server's disk instead of the bucket.

## Steps

1. Stop the worker.
2. Load the dump.
3. Run the migrations.
4. Start the worker.""",
    ),
    (
        14,
        "add the waiting list",
        """## How it works

When seats come free, the first customer on the waiting list gets an email and thirty minutes to pay.

## Limit

The offer is not withdrawn when the sailing is cancelled, so somebody can pay for a crossing that will never leave.

## Tests

I added six cases for the list, the email and the deadline.""",
    ),
    (
        66,
        "translate the booking pages",
        """## State

The booking pages are in German, French and Danish.

## Plurals

The translation tool overwrites plural forms on every export, so edit them only in locale/plurals.po and never in its web editor.

## Layout

German labels overflow the seat map's legend on a phone.""",
    ),
    (
        1,
        "what did we do this week?",
        """## Booking

We touched seat holds, the checkout, the waiting list, group bookings and the seat map. Refunds and discount codes got small changes.

## Operations

The timetable import, the manifest, the kiosk and the gate scanners were all deployed. Staging was rebuilt and the backups ran.

## Payments

The webhook, the currency conversion and freight invoices were reviewed. The load test is planned.""",
    ),
    (
        24,
        "the tide data looks wrong",
        "The tide service gives heights in feet for the northern harbour and in metres elsewhere, so low-water warnings there never fire.",
    ),
    (
        23,
        "show the tide on the departures board",
        "The departures board now shows the tide for each harbour beside the wind.",
    ),
    (
        30,
        "why did the deploy hang?",
        "The deploy waits for the worker to drain, but the reminder job reschedules itself and the queue is never empty. Pause reminders first.",
    ),
    (
        200,
        "how long is a gift voucher valid?",
        "A gift voucher is valid for one year. Each gift voucher has a code.",
    ),
    (
        4,
        "apply the new consumer rules",
        "A gift voucher is valid for three years since June, also one that was sold earlier.",
    ),
    (
        150,
        "where do crew rosters come from?",
        "Crew rosters come from a spreadsheet, and the rosters are pasted in by hand.",
    ),
    (
        6,
        "connect the staffing system",
        "Crew rosters now come from the staffing API, which answers only inside the VPN.",
    ),
    (
        10,
        "audit the check-in app",
        """## Camera

The torch stays on after a scan and drains the battery by noon.

## Sync

The app uploads over mobile data only, and ignores the terminal's wifi.

## Lists

Surnames with an apostrophe sort to the end of the passenger list.""",
    ),
    (
        17,
        "deploy the new footer",
        "The deploy went through in four minutes, and the worker restarted. The footer links to the terms.",
    ),
]

_AREAS = [
    "booking",
    "fare",
    "timetable",
    "ticket",
    "payment",
    "kiosk",
    "manifest",
    "cabin",
    "refund",
]
_CHORES = [
    "Renamed a helper in the {} module and updated its callers. The suite passes.",
    "Added type hints to the {} code. Nothing changes for the customer.",
    "The {} page has a new heading, and its form uses the shared button.",
    "Removed an unused import from the {} service and sorted the rest.",
    "Wrote a docstring for each {} view. The linter has no complaint.",
    "The {} log now has the request id, so that an error can be traced to a sailing.",
    "Moved the {} settings into the config file, with the same defaults.",
    "Split the long {} test into three. Each uses the database fixture.",
]
ROUTINE_ANSWERS = [chore.format(area) for chore in _CHORES for area in _AREAS]
"""Answers that no question needs. With them, the vault counts as a large one."""

PLAIN_PROMPTS = {
    "customers lose their seats during a slow checkout": "expire after 8 minutes",
    "how long does a seat hold last?": "expire after 8 minutes",
    "refund a customer whose card has expired": "manual bank transfer",
    "the late sailings are missing after the timetable import": "24:30",
    "a cancelled sailing is still on the timetable page": "make purge",
    "the vehicle deck says full but there are only twenty cars": "lane metres",
    "the scanners at the gate reject the barcode on the new boarding pass": "quiet zone",
    "could the same ticket board twice?": "work offline",
    "fix the flaky test": "hold sweeper",
    "write a migration that adds an index to bookings": "CONCURRENTLY",
    "which fare does a child pay after a birthday?": "turns 16",
    "a new resident was refused the discount": "verified postcode",
    "half the passengers got no SMS about the storm": "batches of 50",
    "the manifest was wrong on the night the clocks went back": "stored as local time",
    "run the load test against staging": "real charges",
    "we oversold the pet cabins again": "no inventory",
    "the signature check fails for every payment webhook": "raw body",
    "tax is counted twice on a freight invoice": "net prices",
    "the kiosk screen is blank since the last deploy": "optional chaining",
    "why did a season ticket lapse?": "retried three times",
    "two buyers got the last seats on one sailing": "lags by up to four seconds",
    "can a group booking oversell a sailing?": "bypass holds",
    "let's cache the route search result": "honour any price",
    "add Icelandic krona as a currency": "no minor unit",
    "Polish names are boxes on the boarding pass": "wide font",
    "people get logged out after the bank confirmation": "SameSite=Strict",
    "are the customs documents in the backup?": "web server's disk",
    "somebody on the waiting list paid for a cancelled sailing": "offer is not withdrawn",
    "my plural forms vanished from the German translation": "overwrites plural forms",
    "no low-water warning for the northern harbour": "heights in feet",
    "the deploy hangs on the worker": "Pause reminders first",
    "the check-in app ignores the wifi": "mobile data only",
    "surnames sort wrongly in the check-in app": "apostrophe",
}
# An older answer has more of the words, and is out of date.
PROMPTS_WITH_A_STALE_RIVAL = {
    "is this gift voucher still valid?": "three years",
    "where do the crew rosters come from?": "staffing API",
}
# The answer is in a part that shares few words with the prompt.
INDIRECT_PROMPTS = {
    "the evening sailing is overbooked again": "lags by up to four seconds",
    "route search is slow": "query of its own",
    "anything to know before I upgrade the PDF library?": "wide font",
    "more login complaints came in": "SameSite=Strict",
    "is the currency conversion safe?": "no minor unit",
}
# Most of their words are beside the point.
LONG_PROMPTS = {
    "Support forwarded a long thread this morning. A coach operator made a group booking for the "
    "Friday sailing, the page accepted it, and now the vessel has more passengers than seats. "
    "Find out how a group can oversell and propose a change.": "bypass holds",
    "We plan a release for the kiosk on Monday with the new form, the shared button and the "
    "receipt printer code. Last time the screen stayed blank in the old browser, so check how "
    "it is compiled before the deploy.": "optional chaining",
    "The harbour office says that the timetable on our page lacks the sailing at half past "
    "midnight although their feed has it. Please read the import, the feed and the log, and "
    "add a test for the row.": "24:30",
}

SEARCHES = {
    "seat hold": "expire after 8 minutes",
    "refund card": "original card only",
    "timetable import": "skips sailings",
    "deck capacity": "lane metres",
    "barcode scanner": "quiet zone",
    "gate scanners": "work offline",
    "migration table lock": "must not lock",
    "child fare": "by age",
    "sms cancellations": "batches of 50",
    "staging load test": "production payment account",
    "webhook body": "raw body",
    "season ticket": "renew on the first",
    "replica lag": "four seconds",
    "session cookie redirect": "SameSite=Strict",
    "tide harbour feet": "heights in feet",
    "deploy worker queue": "drain",
}

FILES = {
    ("tickets/pdf.py", "make the barcode smaller"): "quiet zone",
    ("tickets/pdf.py", "the files are too large, look at the font"): "300 KB",
    ("payments/webhook.py", "parse the JSON before the signature check"): "raw body",
    ("fares/bands.py", "change the rounding"): "ten cents",
    ("booking/holds.py", ""): "expire after 8 minutes",
    ("booking/groups.py", ""): "bypass holds",
    ("payments/amounts.py", "add a currency"): "no minor unit",
}

ERRORS = {
    "Exit code 1\nConnectionRefusedError: broker socket /run/queue.sock is not listening": "Start the queue",
    "collected 41 items\nE   KeyError: 'fare band missing for route north-7'\n1 failed": "Regenerate",
}

PROMPTS_WITHOUT_AN_ANSWER = [
    "thanks, commit that and push",
    "go on with the second option",
    "What is a good recipe for lentil soup on a cold night?",
    "Book a table for two at the harbour restaurant for my anniversary dinner",
    "My daughter wants a pet rabbit and a photo album for her birthday",
    "Explain how a transformer model computes attention over a long document",
    "add a dark theme to the booking page",
    "rename the customer module",
    "the payment page",
    "draw a logo with a seagull and an anchor",
    "add a loyalty scheme with points for each ticket",
    "sell bicycle tickets through a mobile app",
    "which wind speed closes the bridge to lorries?",
    "put the cabin form in a modal dialog",
    "send a survey email after the crossing",
    "the service error",
    "make the kiosk form and the cabin page match the brand palette, spacing and icons",
    "print the timetable for the harbour as a poster with a ticket price list for each cabin",
    "my cousin lost her card in a storm on the night train to the mountains last winter",
]

ERRORS_WITHOUT_AN_ANSWER = [
    "Exit code 2\nerror: cannot find module seatmap in the build folder",
    "PermissionError: the worker cannot write /var/spool/outbox",
    "ValueError: invalid route number in the fare request header",
    "fatal: unable to lock the branch ref, index is corrupt",
]
