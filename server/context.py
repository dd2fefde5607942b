"""The lab and the member of the present request."""

from flask import current_app, g

from db.members import MemberRecord
from server.lab import Lab


def lab() -> Lab:
    current: Lab = current_app.extensions["lab"]
    return current


def member() -> MemberRecord:
    caller: MemberRecord = g.member
    return caller
