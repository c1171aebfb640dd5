"""The database's schema, as the steps that lead to it. Add steps; never change a released one.

Their number is the workspace's format. A change to its other files that an earlier version would
misread adds a step too, which may be only a comment.
"""

from pathlib import Path

from m4forge.errors import NewerFormatError

MIGRATIONS = (
    """
    CREATE TABLE items (
        id VARCHAR NOT NULL,
        task VARCHAR NOT NULL,
        position INTEGER,  -- NULL once the recipe no longer makes the item
        content VARCHAR NOT NULL
    );
    CREATE SEQUENCE verdict_numbers;
    CREATE TABLE verdicts (
        number BIGINT NOT NULL DEFAULT nextval('verdict_numbers'),
        item_id VARCHAR NOT NULL,
        reviewer VARCHAR NOT NULL,
        decision VARCHAR NOT NULL,
        reason VARCHAR,
        decided_at TIMESTAMP NOT NULL  -- UTC
    );
    CREATE TABLE builds (
        finished_at TIMESTAMP NOT NULL,  -- UTC
        report VARCHAR NOT NULL
    );
    """,
    """
    -- 0: flagged, 1: guessable, 2: neither. Items queued before this step get theirs at a build.
    ALTER TABLE items ADD COLUMN urgency TINYINT DEFAULT 2;
    ALTER TABLE items ADD COLUMN root VARCHAR;  -- of an edited item: the id that the build gives
    ALTER TABLE verdicts ADD COLUMN final BOOLEAN DEFAULT false;
    ALTER TABLE verdicts ADD COLUMN seconds DOUBLE;
    ALTER TABLE verdicts ADD COLUMN undoes BIGINT;  -- the number that an 'undo' withdraws
    CREATE TABLE answers (
        item_id VARCHAR NOT NULL,
        reviewer VARCHAR NOT NULL,
        choice VARCHAR NOT NULL,
        is_right BOOLEAN NOT NULL,
        answered_at TIMESTAMP NOT NULL
    );
    CREATE TABLE opinions (  -- model-labelled
        item_id VARCHAR NOT NULL,
        model VARCHAR NOT NULL,
        choice VARCHAR NOT NULL,
        is_right BOOLEAN NOT NULL,
        answered_at TIMESTAMP NOT NULL
    );
    CREATE SEQUENCE edit_numbers;
    CREATE TABLE edits (
        number BIGINT NOT NULL DEFAULT nextval('edit_numbers'),
        editor VARCHAR NOT NULL,
        note VARCHAR,
        edited_at TIMESTAMP NOT NULL,
        before VARCHAR,  -- NULL for an item that the editor wrote
        after VARCHAR NOT NULL
    );
    CREATE TABLE leases (
        item_id VARCHAR NOT NULL,
        reviewer VARCHAR NOT NULL,
        expires_at TIMESTAMP NOT NULL
    );
    CREATE TABLE settings (review VARCHAR NOT NULL);
    """,
    """
    -- Items of releases, and their corrections. They stay in `items` for errata.
    CREATE TABLE pinned (
        item_id VARCHAR NOT NULL,
        options VARCHAR[]  -- as text, in the order of the latest release; NULL if in none yet
    );
    """,
    """
    CREATE TABLE doubts (  -- model-labelled
        item_id VARCHAR NOT NULL,
        item_root VARCHAR NOT NULL,
        reason VARCHAR NOT NULL,
        sets_aside BIGINT NOT NULL,  -- the item's verdicts up to this number no longer count
        raised_at TIMESTAMP NOT NULL
    );
    """,
    """
    CREATE TABLE paths (item_id VARCHAR NOT NULL, content VARCHAR NOT NULL);  -- all of an item's
    CREATE SEQUENCE correction_numbers;
    CREATE TABLE corrections (
        number BIGINT NOT NULL DEFAULT nextval('correction_numbers'),
        item_id VARCHAR NOT NULL,
        path_id VARCHAR NOT NULL,
        step INTEGER NOT NULL,  -- from 1
        text VARCHAR,  -- NULL takes the step's earlier corrections back
        reviewer VARCHAR NOT NULL,
        corrected_at TIMESTAMP NOT NULL
    );
    """,
    """
    ALTER TABLE verdicts ADD COLUMN via VARCHAR;  -- NULL for an undo
    -- Only a screen that showed the item has ever given a verdict its seconds.
    UPDATE verdicts SET via = if(seconds IS NULL, 'command', 'screen') WHERE decision != 'undo';
    CREATE TABLE leaks (task VARCHAR, probe VARCHAR, finding VARCHAR, PRIMARY KEY (task, probe));
    """,
    """
    CREATE TABLE sights (
        item_root VARCHAR NOT NULL,
        reviewer VARCHAR NOT NULL,
        with_key BOOLEAN NOT NULL,
        seen_at TIMESTAMP NOT NULL
    );
    ALTER TABLE answers ADD COLUMN aided BOOLEAN;  -- by flicker or difference; NULL if not known
    ALTER TABLE answers ADD COLUMN recorded_at TIMESTAMP;  -- by our clock, and not a packet's
    UPDATE answers SET recorded_at = answered_at;
    """,
)


def newest_format() -> int:
    return len(MIGRATIONS)


def require_known(version: int, workspace: Path) -> None:
    if version > newest_format():
        raise NewerFormatError(f"The workspace {workspace}", version, newest_format())
