-- Pieces that several statements use.

{{define "in store"}}scheme = @scheme AND bucket = @bucket{{end}}

{{define "name in scope" -}}
({{range $i := .Ranges}}{{if $i}} OR {{end}}name >= @low{{$i}} AND name < @high{{$i}}{{end}})
{{- end}}

{{define "in scope"}}{{template "in store"}} AND {{template "name in scope" .}}{{end}}

-- The count and size of the relation `counted`, with each hard-linked file's
-- size taken once. A few sparse files can add up to more than 64 bits.
{{define "totals of counted"}}
SELECT
  CAST(coalesce(sum(names), 0) AS BIGINT),
  CAST(CASE WHEN sum(bytes) > 9223372036854775807 THEN 9223372036854775807 ELSE sum(bytes) END AS BIGINT)
FROM (
  SELECT count(*) AS names, CASE WHEN max(linked) = 1 THEN max(size) ELSE sum(size) END AS bytes
  FROM (SELECT *, CASE WHEN links > 1 AND type <> 'dir' THEN 1 END AS linked FROM counted) AS marked
  GROUP BY linked * device, linked * inode, linked * size
) AS files
{{end}}

-- `swept` says of each row of `probes` whether it lies in a gap of the scan, and
-- whether another scan vouches for it: one that started later, or one of those
-- rooted from @innerLow to @innerHigh that is still current. Gaps and probes can
-- both number millions, so they are sorted together and not joined.
{{define "swept"}}
other_ranges AS (
  SELECT scanId, low, high, CASE WHEN gap IS NULL THEN 1 ELSE -1 END AS step
  FROM scan_coverage
  WHERE scanId IN (
    SELECT scanId FROM scans
    WHERE {{template "in store"}} AND scanId <> @scanId
      AND (timeStarted > @started OR NOT superseded AND name >= @innerLow AND name < @innerHigh))
),
other_edges AS (
  SELECT name, step, sum(step) OVER (PARTITION BY scanId ORDER BY name ROWS UNBOUNDED PRECEDING) AS level
  FROM (
    SELECT scanId, low AS name, step FROM other_ranges
    UNION ALL SELECT scanId, high, -step FROM other_ranges
  ) AS ends
),
own_gaps AS (SELECT low, high FROM scan_coverage WHERE scanId = @scanId AND gap IS NOT NULL),
points AS (
  SELECT name, 1 AS isProbe, keyHigh, keyLow, 0 AS gapStep, 0 AS otherStep FROM probes
  UNION ALL SELECT low, 0, NULL, NULL, 1, 0 FROM own_gaps
  UNION ALL SELECT high, 0, NULL, NULL, -1, 0 FROM own_gaps
  UNION ALL SELECT name, 0, NULL, NULL, 0, CASE WHEN level = 1 THEN 1 WHEN level - step = 1 THEN -1 ELSE 0 END FROM other_edges
),
swept AS (
  SELECT keyHigh, keyLow, gaps > 0 AS inGap, vouchers > 0 AS vouchedElsewhere
  FROM (
    SELECT isProbe, keyHigh, keyLow, sum(gapStep) OVER upward AS gaps, sum(otherStep) OVER upward AS vouchers
    FROM points
    WINDOW upward AS (ORDER BY name, isProbe ROWS UNBOUNDED PRECEDING)
  ) AS running
  WHERE isProbe = 1
)
{{end}}

{{define "format version"}}SELECT max(version) FROM inventory_format{{end}}

-- A clock that was set back must not make a new load look older than the last.
{{define "clock"}}SELECT current_timestamp, (SELECT max(timeStarted) FROM scans){{end}}
