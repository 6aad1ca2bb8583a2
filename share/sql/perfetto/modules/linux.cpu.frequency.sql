-- Each stretch in which a CPU kept one frequency, in kHz. The last lasts until the end of the trace.

CREATE TABLE cpu_frequency_counters AS
WITH samples AS (
    SELECT c.id, c.track_id, c.ts, c.value, t.cpu,
        lag(c.value) OVER (PARTITION BY c.track_id ORDER BY c.id) AS previous
    FROM cpu_counter_track t JOIN counter c ON c.track_id = t.id WHERE t.name = 'cpufreq')
SELECT id, track_id, ts, lead(ts, 1, trace_end()) OVER (PARTITION BY track_id ORDER BY id) - ts AS dur,
    CAST(value AS INT) AS freq, cpu AS ucpu, cpu
FROM samples WHERE value IS NOT previous ORDER BY track_id, id;
