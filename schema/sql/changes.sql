-- What a publish changes. The engine provides staged_rows and staged_gaps.

-- An object has one live version, and any number of others.
{{define "version slot"}}{{if .Versions}}CASE WHEN timeDeleted IS NULL THEN 0 ELSE generation END{{else}}0{{end}}{{end}}

{{define "find repeats"}}
CREATE TEMP TABLE repeats AS
SELECT keyHigh, keyLow, {{template "version slot" .}} AS slot, max(ordinal) AS newest
FROM staged_rows GROUP BY ALL HAVING count(*) > 1
{{end}}

-- The staged rows, each version once.
{{define "seen" -}}
{{if .Repeats -}}
(SELECT s.* FROM staged_rows AS s
  LEFT JOIN repeats AS r ON r.keyHigh = s.keyHigh AND r.keyLow = s.keyLow AND r.slot = {{template "version slot" .}}
  WHERE r.newest IS NULL OR r.newest = s.ordinal)
{{- else}}staged_rows{{end}}
{{- end}}

{{define "survey"}}
SELECT
  EXISTS (SELECT 1 FROM repeats),
  EXISTS (SELECT 1 FROM scans WHERE {{template "in store"}} AND timeStarted > @started),
  EXISTS (SELECT 1 FROM object_metadata WHERE {{template "in scope" .}})
{{end}}

{{define "staged totals"}}
{{if .Bucket}}
SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT) FROM {{template "seen" .}} AS s
{{else if .Attributes}}
WITH counted AS (SELECT type, size, links, device, inode FROM {{template "seen" .}} AS s)
{{template "totals of counted"}}
{{else}}
SELECT count(*), NULL FROM {{template "seen" .}} AS s
{{end}}
{{end}}

-- One row for each version that differs, with its action:
--   add       no such row: insert one
--   replace   a file has changed: end its live row and insert one
--   supplant  another generation is live: end this one
--   delete    not seen in a place that was listed in full: end the row
--   touch     the same version with another atime or owner's name: update those
--   fill      the first attributes of a file, or other metadata or state of a generation: update all
-- ordinal identifies the staged row, and place the stored one. isDetail marks what
-- a load that asks for less cannot know. For a generation, that is true whenever it was listed.
-- The join carries hashes and not names, which keeps it small.
{{define "find changes"}}
CREATE TEMP TABLE changes AS
WITH
{{if .Bucket}}{{template "compared generations" .}}{{else}}{{template "compared files" .}}{{end}},
newer AS (SELECT keyHigh, keyLow FROM object_metadata WHERE timeRecorded > @started OR timeRevised > @started)
SELECT * EXCLUDE (keyHigh, keyLow) FROM compared AS c
WHERE action IS NOT NULL AND (
  {{if .Bucket}}isDetail OR{{end}} NOT EXISTS (SELECT 1 FROM newer WHERE newer.keyHigh = c.keyHigh AND newer.keyLow = c.keyLow))
{{end}}

{{define "compared files"}}
live AS (SELECT *, rowid AS place FROM object_metadata WHERE {{template "in scope" .}} AND timeDeleted IS NULL),
compared AS (
  SELECT coalesce(s.keyHigh, l.keyHigh) AS keyHigh, coalesce(s.keyLow, l.keyLow) AS keyLow, s.ordinal, l.place,
    {{- if .Attributes}} s.timeAccessed, s.userName, s.groupName,{{end}}
    s.type = l.type AND s.inode IS NOT DISTINCT FROM l.inode AS isDetail,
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
)
{{end}}

-- Ended rows take part too: a listing of versions may find that one still exists.
{{define "compared generations"}}
stored AS (SELECT *, rowid AS place FROM object_metadata WHERE {{template "in scope" .}}),
joined AS (
  SELECT coalesce(s.keyHigh, l.keyHigh) AS keyHigh, coalesce(s.keyLow, l.keyLow) AS keyLow, s.ordinal, l.place,
    l.keyHigh IS NOT NULL AND l.timeDeleted IS NULL AS wasLive,
    {{if .Versions}}s.timeDeleted IS NOT NULL{{else}}FALSE{{end}} AS isNoncurrent,
    s.fingerprint IS NOT DISTINCT FROM l.fingerprint
      AND l.endReason IS NOT DISTINCT FROM {{if .Versions}}s.endReason{{else}}NULL{{end}} AS isAlike,
    CASE
      WHEN l.keyHigh IS NULL THEN 'add'
      WHEN s.keyHigh IS NULL THEN CASE WHEN l.timeDeleted IS NULL {{if .Versions}}OR l.endReason = 'noncurrent'{{end}} THEN 'delete' END
      WHEN NOT isAlike {{if .ACLs}}OR s.access <> l.access{{end}} THEN 'fill'
    END AS action
  FROM (SELECT *{{if .ACLs}}, hash(acl, owner) AS access{{end}} FROM {{template "seen" .}} AS s) AS s
  FULL JOIN (SELECT *{{if .ACLs}}, hash(acl, owner) AS access{{end}} FROM stored) AS l
    ON s.keyHigh = l.keyHigh AND s.keyLow = l.keyLow AND s.generation IS NOT DISTINCT FROM l.generation
),
followed AS (
  SELECT *, wasLive AND EXISTS (
    SELECT 1 FROM staged_rows AS s
    WHERE s.keyHigh = j.keyHigh AND s.keyLow = j.keyLow {{if .Versions}}AND s.timeDeleted IS NULL{{end}}) AS hasSuccessor
  FROM joined AS j WHERE action IS NOT NULL
),
compared AS (
  SELECT keyHigh, keyLow, ordinal, place, action = 'add' AND isNoncurrent OR action = 'fill' AND isAlike AS isDetail,
    CASE WHEN wasLive AND isNoncurrent THEN CASE WHEN hasSuccessor THEN 'supplant' ELSE 'delete' END END AS countsAs,
    CASE WHEN action = 'delete' AND hasSuccessor THEN 'supplant' ELSE action END AS action
  FROM followed
)
{{end}}

-- Then a deletion in a gap becomes `keep`, which does nothing, and what a later
-- scan covers is dropped. These are separate statements because each needs all the memory.
{{define "start probes"}}
CREATE TEMP TABLE probes AS
{{if .Overtaken}}SELECT c.*, s.name FROM changes AS c JOIN staged_rows AS s USING (ordinal)
{{else}}SELECT place, action, FALSE AS isDetail, '' AS name FROM changes WHERE FALSE
{{end}}
{{end}}

{{define "add probes"}}
INSERT INTO probes BY NAME SELECT c.place, c.action, FALSE AS isDetail, name FROM object_metadata, changes AS c
WHERE c.ordinal IS NULL AND {{template "is the row of c in the slice"}}
{{end}}

{{define "sweep probes"}}
CREATE TEMP TABLE allowed AS
WITH {{template "swept" .}}
SELECT * EXCLUDE (inGap, nameIsVouched, allIsVouched) REPLACE (CASE WHEN action = 'delete' AND inGap THEN 'keep' ELSE action END AS action)
FROM swept WHERE NOT nameIsVouched OR isDetail AND NOT allIsVouched
{{if not .Overtaken}}UNION ALL BY NAME SELECT * FROM changes WHERE ordinal IS NOT NULL{{end}}
{{end}}

{{define "drop probes"}}DROP TABLE probes{{end}}
{{define "make allowed the changes"}}ALTER TABLE allowed RENAME TO changes{{end}}

{{define "count changes"}}
SELECT action, {{if .Bucket}}coalesce(countsAs, action){{else}}action{{end}}, count(*) FROM changes GROUP BY 1, 2
{{end}}
