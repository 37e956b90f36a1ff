-- The record: events, and the items and vectors that their digests cover.

CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    actor TEXT NOT NULL,
    type TEXT NOT NULL,
    payload BLOB NOT NULL,
    key TEXT,
    hash BLOB NOT NULL
);
CREATE UNIQUE INDEX events_by_key ON events (actor, key) WHERE key IS NOT NULL;

CREATE TABLE item_rows (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    text TEXT,
    context TEXT,
    fields TEXT,
    image BLOB,
    masked TEXT,
    salt BLOB,
    digest BLOB NOT NULL,
    likeness INTEGER
);
CREATE UNIQUE INDEX item_rows_by_id ON item_rows (id);
CREATE INDEX item_rows_by_likeness ON item_rows (likeness);

CREATE TABLE vectors (
    encoder INTEGER NOT NULL,
    row INTEGER NOT NULL,
    vector BLOB,
    digest BLOB NOT NULL,
    UNIQUE (encoder, row)
);

-- What the events say, in plain columns for the views. `labelog verify` checks these too.

CREATE TABLE batch_rows (seq INTEGER PRIMARY KEY, count INTEGER NOT NULL);
CREATE TABLE question_rows (seq INTEGER PRIMARY KEY, question INTEGER NOT NULL, name TEXT NOT NULL);
CREATE TABLE label_rows (
    seq INTEGER NOT NULL,
    question INTEGER NOT NULL,
    label INTEGER NOT NULL,
    name TEXT NOT NULL,
    merged_into INTEGER,
    retired INTEGER NOT NULL,
    PRIMARY KEY (question, label, seq)
) WITHOUT ROWID;
CREATE TABLE answer_rows (
    seq INTEGER NOT NULL,
    row INTEGER NOT NULL,
    question INTEGER NOT NULL,
    annotator TEXT,
    source TEXT NOT NULL,
    labels TEXT,
    test INTEGER NOT NULL,
    PRIMARY KEY (seq, row)
) WITHOUT ROWID;
CREATE TABLE withdrawal_rows (
    seq INTEGER NOT NULL,
    target INTEGER NOT NULL,
    PRIMARY KEY (target, seq)
) WITHOUT ROWID;

-- Not part of the record.

CREATE TABLE condition (mark TEXT NOT NULL);
INSERT INTO condition VALUES ('closed');
CREATE TABLE snapshots (seq INTEGER PRIMARY KEY, hash BLOB NOT NULL, state BLOB NOT NULL);
CREATE TABLE tokens (name TEXT PRIMARY KEY, hash BLOB NOT NULL);
CREATE TABLE scratch (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TRIGGER events_never_change BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER events_never_go BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
-- INSERT OR REPLACE would pass the delete trigger.
CREATE TRIGGER events_never_replaced BEFORE INSERT ON events
WHEN NEW.seq <= (SELECT max(seq) FROM events)
    OR EXISTS (SELECT 1 FROM events WHERE actor = NEW.actor AND key = NEW.key)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER items_never_change
BEFORE UPDATE OF row, id, text, context, fields, image, masked, salt, digest ON item_rows
WHEN NEW.text IS NOT NULL
BEGIN SELECT RAISE(ABORT, 'an item can only be redacted'); END;
CREATE TRIGGER items_never_go BEFORE DELETE ON item_rows
WHEN OLD.row < (SELECT count FROM batch_rows ORDER BY seq DESC LIMIT 1)
BEGIN SELECT RAISE(ABORT, 'an item can only be redacted'); END;

-- For people with only sqlite3 or Datasette.

CREATE VIEW items AS
SELECT row, id, text, context, fields FROM item_rows
WHERE row < (SELECT count FROM batch_rows ORDER BY seq DESC LIMIT 1);

CREATE VIEW withdrawn AS
SELECT target AS seq, seq AS by_seq FROM withdrawal_rows AS w
WHERE NOT EXISTS (SELECT 1 FROM withdrawal_rows WHERE target = w.seq);

CREATE VIEW labels AS
SELECT question, label, name, merged_into, retired FROM label_rows AS l
WHERE seq = (
    SELECT max(seq) FROM label_rows AS other
    WHERE question = l.question AND label = l.label
        AND NOT EXISTS (SELECT 1 FROM withdrawn WHERE seq = other.seq)
);

CREATE VIEW answers AS
SELECT
    a.seq,
    events.time,
    a.annotator,
    item_rows.id AS item_id,
    item_rows.text,
    question_rows.name AS question,
    CASE a.labels WHEN '[]' THEN '' ELSE (
        SELECT group_concat(now.name, '|') FROM json_each(a.labels)
        JOIN labels AS given ON given.question = a.question AND given.label = value
        JOIN labels AS now
            ON now.question = a.question AND now.label = coalesce(given.merged_into, given.label)
    ) END AS label,
    a.labels IS NULL AS skipped,
    a.source,
    a.test,
    a.withdrawn,
    a.seq < max(iif(a.withdrawn, 0, a.seq)) OVER (
        PARTITION BY item_rows.id, question_rows.name, a.annotator
    ) AS superseded
FROM (
    SELECT *, EXISTS (SELECT 1 FROM withdrawn WHERE seq = answer_rows.seq) AS withdrawn
    FROM answer_rows
) AS a
JOIN events USING (seq)
JOIN item_rows USING (row)
JOIN question_rows USING (question);

CREATE VIEW history AS SELECT seq, time, actor, type, lower(hex(hash)) AS hash FROM events;
