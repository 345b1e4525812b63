"""A check's findings, as CI systems take them. Many people read these files, so whatever is private is withheld."""

from xml.etree import ElementTree

from regmill.present.formats import markdown, plain
from regmill.privacy import withheld
from regmill.problems import counted
from regmill.review.finding import Finding

_MOST_SUMMARISED = 200  # GitHub drops a summary over 1 MB


def junit(findings: list[Finding]) -> bytes:
    root = ElementTree.Element("testsuites")
    for group in dict.fromkeys(finding.group for finding in findings):
        own = [finding for finding in findings if finding.group == group]
        counts = {"tests": str(len(own)), "failures": str(sum(bool(finding.failure) for finding in own))}
        suite = ElementTree.SubElement(root, "testsuite", counts, name=group)
        for finding in own:
            case = ElementTree.SubElement(
                suite, "testcase", classname=f"regmill.{group}", name=plain.escape(withheld(finding.name))
            )
            if finding.failure:
                lines = list(map(plain.escape, withheld(finding.failure).splitlines()))
                ElementTree.SubElement(case, "failure", message=lines[0]).text = "\n".join(lines)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def job_summary(findings: list[Finding], notes: list[str]) -> str:
    failures = [withheld(finding.failure).splitlines() for finding in findings if finding.failure]
    lines = [f"## regmill check: {counted(len(failures), 'problem') if failures else 'passed'}", ""]
    for first, *rest in failures[:_MOST_SUMMARISED]:
        # An indented block keeps the columns of a table, and nothing in it can end it.
        lines += [markdown.escape(first), "", *(f"    {plain.escape(line)}" for line in rest), ""]
    if len(failures) > _MOST_SUMMARISED:
        lines += [f"The log has {len(failures) - _MOST_SUMMARISED:,} more.", ""]
    return "\n".join([*lines, *(markdown.escape(withheld(note)) + "\n" for note in notes)])
