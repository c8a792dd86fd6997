-- The record of what was listed.

{{define "current scans"}}
SELECT scanId, scheme, bucket, name, timeStarted, objects, kept, skipped, options
FROM scans WHERE NOT superseded ORDER BY scheme, bucket, name, timeStarted
{{end}}

{{define "record coverage"}}
INSERT INTO scan_coverage (scanId, low, high, gap)
SELECT @scanId, low, high, reason FROM staged_gaps
{{range $i := .Ranges}}UNION ALL SELECT @scanId, @low{{$i}}, @high{{$i}}, NULL
{{end}}
{{end}}

{{define "record errors"}}
INSERT INTO scan_errors (scanId, url, reason, message, timeRecorded)
SELECT @scanId, url, reason, message, @started FROM staged_gaps WHERE message IS NOT NULL
{{end}}

{{define "record scan"}}
INSERT INTO scans (scanId, url, scheme, bucket, name, options, attributes, timeStarted, timeFinished,
  objects, bytes, added, changed, deleted, kept, errors, skipped, superseded)
VALUES (@scanId, @url, @scheme, @bucket, @root, @options, @attributes, @started, @finished,
  @objects, @bytes, @added, @changed, @deleted, @kept, @errors, @skipped, FALSE)
{{end}}

-- A scan is superseded by a later one of the same root, or of a root above it
-- that did not leave the place out.
{{define "supersede scans"}}
UPDATE scans SET superseded = TRUE
WHERE {{template "in store"}} AND NOT superseded AND EXISTS (
  SELECT 1 FROM scans AS later
  WHERE later.scheme = scans.scheme AND later.bucket = scans.bucket AND NOT later.superseded
    AND (later.timeStarted > scans.timeStarted OR later.timeStarted = scans.timeStarted AND later.timeFinished > scans.timeFinished)
    AND (later.name = scans.name OR starts_with(scans.name, rtrim(later.name, '/') || '/') AND NOT EXISTS (
      SELECT 1 FROM scan_coverage AS g
      WHERE g.scanId = later.scanId AND g.gap IS NOT NULL
        AND (g.low <= scans.name AND scans.name < g.high OR g.low <= scans.name || '/' AND scans.name || '/' < g.high))))
{{end}}

-- Only a load that is still running can need it, and each nightly load would add its gaps for good.
{{define "drop superseded coverage"}}
DELETE FROM scan_coverage WHERE scanId IN (SELECT scanId FROM scans WHERE superseded)
{{end}}

{{define "mounts"}}
SELECT name, mountPoint, filesystem, share, machine, timeRecorded,
  EXISTS (SELECT 1 FROM scan_coverage AS g
    WHERE g.scanId = @scanId AND g.gap IS NOT NULL AND g.low <= m.name || '/' AND m.name || '/' < g.high)
FROM scan_mounts AS m WHERE bucket = @bucket
{{end}}

{{define "has rows"}}SELECT EXISTS (SELECT 1 FROM object_metadata WHERE {{template "in scope" .}}){{end}}

{{define "has live rows"}}
SELECT EXISTS (SELECT 1 FROM object_metadata WHERE {{template "in scope" .}} AND timeDeleted IS NULL)
{{end}}

{{define "drop mount"}}DELETE FROM scan_mounts WHERE bucket = @bucket AND name = @name{{end}}

{{define "record mount"}}
INSERT INTO scan_mounts (bucket, name, mountPoint, filesystem, share, machine, timeRecorded)
VALUES (@bucket, @name, @mountPoint, @filesystem, @share, @machine, @started)
{{end}}
