"""Every member reads everything. Only an owner or an admin changes it."""

from werkzeug.exceptions import Forbidden

from db.members import MemberRecord


def may_change(member: MemberRecord, owner: str | None) -> bool:
    return member.admin or member.name == owner


def check_may_change(member: MemberRecord, owner: str | None) -> None:
    if not may_change(member, owner):
        raise Forbidden(f"This belongs to {owner}. Only its owner or an admin may change it.")
