-- Carrying out the table of changes.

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
SET timeDeleted = coalesce(timeDeleted, @started), timeRevised = @started,
  endReason = CASE WHEN c.action = 'delete' THEN 'deleted' ELSE 'replaced' END
FROM changes AS c
WHERE c.action IN ('delete', 'replace', 'supplant') AND {{template "is the row of c in the slice"}}
{{end}}

{{define "touch rows"}}
UPDATE object_metadata
SET timeAccessed = c.timeAccessed, userName = c.userName, groupName = c.groupName
FROM changes AS c
WHERE c.action = 'touch' AND {{template "is the row of c in the slice"}}
{{end}}

-- Updating every column of a row costs a columnar store far more than writing
-- the row anew, so the old rows are dropped and only their timeRecorded is kept,
-- with the ACL if the listing has none.
{{define "carried columns"}}timeRecorded{{if and .Bucket (not .ACLs)}}, acl, owner{{end}}{{end}}

{{define "start unfilled"}}
CREATE TEMP TABLE unfilled AS SELECT CAST(0 AS BIGINT) AS ordinal, {{template "carried columns" .}} FROM object_metadata WHERE FALSE
{{end}}

{{define "remember unfilled rows"}}
INSERT INTO unfilled SELECT c.ordinal, {{template "carried columns" .}} FROM object_metadata, changes AS c
WHERE c.action = 'fill' AND {{template "is the row of c in the slice"}}
{{end}}

{{define "drop unfilled rows"}}
DELETE FROM object_metadata USING changes AS c WHERE c.action = 'fill' AND {{template "is the row of c in the slice"}}
{{end}}

{{define "staged columns"}}{{range .Columns}}{{.}}, {{end}}{{end}}

{{define "insert filled rows"}}
INSERT INTO object_metadata ({{template "staged columns" .}} scheme, bucket, {{template "carried columns" .}}, timeRevised)
SELECT {{template "staged columns" .}} @scheme, @bucket, {{template "carried columns" .}}, @started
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
