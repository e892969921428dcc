-- Each sensor's mean, minute by minute, by the time at which it measured.
SELECT Sensor, System.Timestamp() AS Until, AVG(Value) AS Mean
INTO means
FROM Readings TIMESTAMP BY At
GROUP BY Sensor, TumblingWindow(minute, 1)
