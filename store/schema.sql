-- This also upgrades an older file, once its views and triggers are dropped.

-- The record: events, and the items, vectors and notes that their digests cover.

CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    actor TEXT NOT NULL,
    type TEXT NOT NULL,
    payload BLOB NOT NULL,
    key TEXT,
    hash BLOB NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS events_by_key ON events (actor, key) WHERE key IS NOT NULL;

CREATE TABLE IF NOT EXISTS item_rows (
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
CREATE UNIQUE INDEX IF NOT EXISTS item_rows_by_id ON item_rows (id);
CREATE INDEX IF NOT EXISTS item_rows_by_likeness ON item_rows (likeness);

CREATE TABLE IF NOT EXISTS vectors (
    encoder INTEGER NOT NULL,
    row INTEGER NOT NULL,
    vector BLOB,
    digest BLOB NOT NULL,
    UNIQUE (encoder, row)
);

CREATE TABLE IF NOT EXISTS note_rows (seq INTEGER PRIMARY KEY, text TEXT, salt BLOB);

-- What the events say, in plain columns for the views. `labelog verify` checks these too.

CREATE TABLE IF NOT EXISTS batch_rows (seq INTEGER PRIMARY KEY, count INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS question_rows (seq INTEGER PRIMARY KEY, question INTEGER NOT NULL, name TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS label_rows (
    seq INTEGER NOT NULL,
    question INTEGER NOT NULL,
    label INTEGER NOT NULL,
    name TEXT NOT NULL,
    merged_into INTEGER,
    retired INTEGER NOT NULL,
    PRIMARY KEY (question, label, seq)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answer_rows (
    seq INTEGER NOT NULL,
    row INTEGER NOT NULL,
    question INTEGER NOT NULL,
    annotator TEXT,
    source TEXT NOT NULL,
    labels TEXT,
    test INTEGER NOT NULL,
    PRIMARY KEY (seq, row)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS withdrawal_rows (
    seq INTEGER NOT NULL,
    target INTEGER NOT NULL,
    PRIMARY KEY (target, seq)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS drawn_rows (
    seq INTEGER NOT NULL,
    question INTEGER NOT NULL,
    row INTEGER NOT NULL,
    PRIMARY KEY (seq, question, row)
) WITHOUT ROWID;

-- Not part of the record.

CREATE TABLE IF NOT EXISTS condition (mark TEXT NOT NULL);
INSERT INTO condition SELECT 'closed' WHERE NOT EXISTS (SELECT 1 FROM condition);
CREATE TABLE IF NOT EXISTS snapshots (seq INTEGER PRIMARY KEY, hash BLOB NOT NULL, state BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS tokens (name TEXT PRIMARY KEY, hash BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS scratch (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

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
WHEN NEW.text IS NOT NULL AND NOT (
    -- A row that quoted a redacted one loses the quotation, and gets a new salt.
    NEW.salt IS NOT OLD.salt
    AND (NEW.row, NEW.id, NEW.text, NEW.image, NEW.masked, NEW.digest)
        IS (OLD.row, OLD.id, OLD.text, OLD.image, OLD.masked, OLD.digest)
)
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
    iif(a.labels = '[]', '', a.label) AS label,
    a.labels IS NULL AS skipped,
    a.source,
    a.test OR (a.question, a.row) IN (SELECT question, row FROM drawn_rows) AS test,
    a.withdrawn OR (a.label IS NULL AND a.labels IS NOT NULL AND a.labels != '[]') AS withdrawn,
    a.seq < max(iif(a.withdrawn, 0, a.seq)) OVER (
        PARTITION BY item_rows.id, question_rows.name, a.annotator
    ) AS superseded
FROM (
    SELECT
        *,
        EXISTS (SELECT 1 FROM withdrawn WHERE seq = answer_rows.seq) AS withdrawn,
        (
            SELECT group_concat(name, '|') FROM labels AS now
            WHERE now.question = answer_rows.question AND NOT now.retired AND now.label IN (
                SELECT coalesce(given.merged_into, given.label) FROM json_each(answer_rows.labels)
                JOIN labels AS given ON given.question = answer_rows.question AND given.label = value
            )
        ) AS label
    FROM answer_rows
) AS a
JOIN events USING (seq)
JOIN item_rows USING (row)
JOIN question_rows USING (question);

CREATE VIEW notes AS
SELECT seq, time, actor, text FROM note_rows JOIN events USING (seq);

CREATE VIEW history AS SELECT seq, time, actor, type, lower(hex(hash)) AS hash FROM events;
