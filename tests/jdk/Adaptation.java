/**
 * Where Skua differs from the JDK on purpose. JdkDriver makes each change to the JDK's behaviour
 * only when asked, and differences.txt shows what each one hides.
 */
enum Adaptation {
    /** The future of a discarded job settles as dropped. */
    DROPPED_JOBS_SETTLE,
    /** After shutdown every built-in policy refuses. */
    SHUTDOWN_ALWAYS_REFUSES,
    /** With no queue to evict from, discard-oldest drops the new job. */
    HAND_OFF_DROPS_NEWEST,
    /** The future of a job that is removed, or taken out by a shutdown, is cancelled. */
    REMOVED_JOBS_SETTLE,
    /** A drain hands back the follow-ups of the jobs that it takes out. */
    DRAIN_TAKES_FOLLOW_UPS,
    /** A cancelled job leaves the queue at once. */
    CANCEL_FREES_ROOM,
    /** A running job cannot be cancelled, only asked to stop, and its future reports its result. */
    RUNNING_JOBS_REPORT,
    /** A wait that a stop request ends does not use the request up. */
    STOP_REQUESTS_STAY,
    /** The after hook is told of a failure also if the job has a future. */
    AFTER_HOOK_SEES_FAILURES,
    /** The failure of a caller-run job without a future goes to the failure handler. */
    CALLER_RUN_FAILURES_ARE_HANDLED,
    /** A failure whose future has been given up unread goes to the failure handler. */
    UNREAD_FAILURES_ARE_HANDLED,
    /** A job's untimed bulk call runs what its own full pool would refuse. */
    BULK_CALLS_OUTLAST_A_FULL_POOL,
    /**
     * A job that waits, untimed, for a queued job of its own pool runs it, unless stopped. For a
     * follow-up, it first runs the leader.
     */
    WAITER_RUNS_JOB,
    /** In a pool with no stated maximum, a spare thread runs the queued job that a job waits for. */
    SPARE_RUNS_JOB,
    /** A job that awaits its own pool's termination is told that it would deadlock. */
    SELF_AWAIT_IS_REFUSED
}
