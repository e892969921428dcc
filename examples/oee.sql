-- Each machine's OEE for the shifts that begin at 06:00, 14:00 and 22:00. Run it with --time-zone Europe/Berlin.
-- State is 'running', 'stopped', or 'off' while no work is planned. Made and Rejected are the machine's counters.
WITH shifts AS (
  SELECT Machine,
    System.Timestamp() AT TIME ZONE 'Europe/Berlin' AS Until,
    TIME_IN_STATE(State <> 'off') AS PlannedSeconds,
    TIME_IN_STATE(State = 'running') AS RunningSeconds,
    COUNTER_INCREASE(Made) AS Parts,
    COUNTER_INCREASE(Rejected) AS Rejects,
    COUNTER_INCREASE(Made) * 30 AS IdealSeconds -- At its full speed, a machine makes a part in 30 seconds.
  FROM Machines TIMESTAMP BY At
  GROUP BY Machine, TumblingWindow(Duration(hour, 8), Offset(hour, 6))
)
SELECT Machine,
  CASE DATEPART(hour, Until) WHEN 14 THEN 'early' WHEN 22 THEN 'late' WHEN 6 THEN 'night' END AS Shift,
  Until,
  PlannedSeconds / 3600 AS Hours,
  ROUND(RunningSeconds / PlannedSeconds, 3) AS Availability,
  ROUND(IdealSeconds / NULLIF(RunningSeconds, 0), 3) AS Performance,
  ROUND(1 - Rejects / NULLIF(Parts, 0), 3) AS Quality,
  ROUND(COALESCE(IdealSeconds * (1 - Rejects / NULLIF(Parts, 0)), 0) / PlannedSeconds, 3) AS Oee
INTO oee
FROM shifts
WHERE PlannedSeconds > 0
