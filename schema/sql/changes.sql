-- What a publish changes. The engine provides staged_rows and staged_gaps.

{{define "find repeats"}}
CREATE TEMP TABLE repeats AS
SELECT keyHigh, keyLow, max(ordinal) AS newest FROM staged_rows GROUP BY keyHigh, keyLow HAVING count(*) > 1
{{end}}

-- The staged rows, each object once.
{{define "seen" -}}
{{if .Repeats -}}
(SELECT s.* FROM staged_rows AS s LEFT JOIN repeats AS r USING (keyHigh, keyLow) WHERE r.newest IS NULL OR r.newest = s.ordinal)
{{- else}}staged_rows{{end}}
{{- end}}

{{define "survey"}}
SELECT
  EXISTS (SELECT 1 FROM repeats),
  EXISTS (SELECT 1 FROM scans WHERE {{template "in store"}} AND timeStarted > @started),
  EXISTS (SELECT 1 FROM object_metadata WHERE {{template "in scope" .}})
{{end}}

{{define "staged totals"}}
{{if .Attributes}}
WITH counted AS (SELECT type, size, links, device, inode FROM {{template "seen" .}} AS s)
{{template "totals of counted"}}
{{else}}
SELECT count(*), NULL FROM {{template "seen" .}} AS s
{{end}}
{{end}}

-- One row for each object that differs, with its action:
--   add      no live row: insert one
--   replace  another version: end the live row and insert one
--   delete   not seen in a place that was listed in full: end the live row
--   touch    the same version with another atime or owner's name: update those
--   fill     the first attributes for a row that had none: update all
-- ordinal identifies the staged row, and place the live one.
-- The join carries hashes and not names, which keeps it small.
{{define "find changes"}}
CREATE TEMP TABLE changes AS
WITH
live AS (SELECT *, rowid AS place FROM object_metadata WHERE {{template "in scope" .}} AND timeDeleted IS NULL),
compared AS (
  SELECT coalesce(s.keyHigh, l.keyHigh) AS keyHigh, coalesce(s.keyLow, l.keyLow) AS keyLow, s.ordinal, l.place,
    {{- if .Attributes}} s.timeAccessed, s.userName, s.groupName,{{end}}
    s.type = l.type AND s.inode IS NOT DISTINCT FROM l.inode AS isSameFile,
    CASE
      WHEN l.keyHigh IS NULL THEN 'add'
      WHEN s.keyHigh IS NULL THEN 'delete'
      WHEN s.type <> l.type OR s.inode <> l.inode THEN 'replace'
      {{- if .Attributes}}
      WHEN l.fingerprint IS NULL THEN 'fill'
      WHEN s.fingerprint <> l.fingerprint THEN 'replace'
      WHEN s.timeAccessed IS DISTINCT FROM l.timeAccessed
        OR s.userName IS DISTINCT FROM l.userName OR s.groupName IS DISTINCT FROM l.groupName THEN 'touch'
      {{- end}}
    END AS action
  FROM {{template "seen" .}} AS s FULL JOIN live AS l ON s.keyHigh = l.keyHigh AND s.keyLow = l.keyLow
),
newer AS (SELECT keyHigh, keyLow FROM object_metadata WHERE timeRecorded > @started OR timeRevised > @started)
SELECT * FROM compared AS c
WHERE action IS NOT NULL AND NOT EXISTS (SELECT 1 FROM newer WHERE newer.keyHigh = c.keyHigh AND newer.keyLow = c.keyLow)
{{end}}

-- Then a deletion in a gap becomes `keep`, which does nothing, and what a later scan covers is
-- dropped. These are separate statements because each needs all the memory.
{{define "start probes"}}
CREATE TEMP TABLE probes AS SELECT keyHigh, keyLow, name FROM staged_rows
WHERE {{if .Overtaken}}ordinal IN (SELECT ordinal FROM changes){{else}}FALSE{{end}}
{{end}}

{{define "add probes"}}
INSERT INTO probes SELECT c.keyHigh, c.keyLow, name FROM object_metadata, changes AS c
WHERE c.ordinal IS NULL AND {{template "is the row of c in the slice"}}
{{end}}

{{define "sweep probes"}}
CREATE TEMP TABLE verdicts AS WITH {{template "swept" .}} SELECT * FROM swept WHERE inGap OR nameIsVouched
{{end}}

{{define "apply verdicts"}}
CREATE TEMP TABLE allowed AS
SELECT c.* REPLACE (CASE WHEN action = 'delete' AND inGap THEN 'keep' ELSE action END AS action)
FROM changes AS c LEFT JOIN verdicts USING (keyHigh, keyLow)
WHERE nameIsVouched IS NOT TRUE OR isSameFile AND NOT allIsVouched
{{end}}

{{define "drop probes"}}DROP TABLE probes{{end}}
{{define "drop verdicts"}}DROP TABLE verdicts{{end}}
{{define "make allowed the changes"}}ALTER TABLE allowed RENAME TO changes{{end}}

{{define "count changes"}}SELECT action, count(*) FROM changes GROUP BY action{{end}}

-- A statement that joins stored rows to their changes holds much of both in
-- memory, so a large one is made a slice of the table at a time.
{{define "slices"}}
SELECT min(place), max(place), count(*) FROM changes
WHERE place IS NOT NULL AND action <> 'keep' GROUP BY place // @sliceRows ORDER BY 1
{{end}}

{{define "is the row of c in the slice" -}}
object_metadata.rowid = c.place AND c.place BETWEEN @first AND @last AND object_metadata.rowid BETWEEN @first AND @last
{{- end}}

{{define "end rows"}}
UPDATE object_metadata
SET timeDeleted = @started, timeRevised = @started,
  endReason = CASE WHEN c.action = 'delete' THEN 'deleted' ELSE 'replaced' END
FROM changes AS c
WHERE c.action IN ('delete', 'replace') AND {{template "is the row of c in the slice"}}
{{end}}

{{define "touch rows"}}
UPDATE object_metadata
SET timeAccessed = c.timeAccessed, userName = c.userName, groupName = c.groupName
FROM changes AS c
WHERE c.action = 'touch' AND {{template "is the row of c in the slice"}}
{{end}}

-- Updating every column of a row costs a columnar store far more than writing
-- the row anew, so the old rows are dropped and only their timeRecorded is kept.
{{define "start unfilled"}}
CREATE TEMP TABLE unfilled AS SELECT CAST(0 AS BIGINT) AS ordinal, timeRecorded FROM object_metadata WHERE FALSE
{{end}}

{{define "remember unfilled rows"}}
INSERT INTO unfilled SELECT c.ordinal, timeRecorded FROM object_metadata, changes AS c
WHERE c.action = 'fill' AND {{template "is the row of c in the slice"}}
{{end}}

{{define "drop unfilled rows"}}
DELETE FROM object_metadata USING changes AS c WHERE c.action = 'fill' AND {{template "is the row of c in the slice"}}
{{end}}

{{define "staged columns"}}{{range .Columns}}{{.}}, {{end}}{{end}}

{{define "insert filled rows"}}
INSERT INTO object_metadata ({{template "staged columns" .}} scheme, bucket, timeRecorded, timeRevised)
SELECT {{template "staged columns" .}} @scheme, @bucket, timeRecorded, @started
FROM staged_rows JOIN unfilled USING (ordinal)
{{end}}

{{define "insert rows"}}
INSERT INTO object_metadata ({{template "staged columns" .}} scheme, bucket, timeRecorded)
SELECT {{template "staged columns" .}} @scheme, @bucket, @started
{{if .Virgin}}
FROM {{template "seen" .}} AS s
{{else}}
FROM staged_rows WHERE ordinal IN (SELECT ordinal FROM changes WHERE action IN ('add', 'replace'))
{{end}}
{{end}}

{{define "drop repeats"}}DROP TABLE repeats{{end}}
{{define "drop changes"}}DROP TABLE changes{{end}}
{{define "drop unfilled"}}DROP TABLE unfilled{{end}}
