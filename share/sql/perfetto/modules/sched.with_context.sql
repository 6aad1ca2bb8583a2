-- Time on CPUs, with the names of the thread and its process.

CREATE VIEW sched_with_thread_process AS
SELECT s.id, s.ts, s.dur, s.utid, t.upid, t.name AS thread_name, p.name AS process_name, s.cpu,
    s.end_state, s.priority
FROM sched s JOIN thread t ON t.utid = s.utid LEFT JOIN process p ON p.upid = t.upid;
