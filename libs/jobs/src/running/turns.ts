/** Leases, commits and other jobs get their turn after so much work. */
export const TURN_MS = 10;
/** Reading the time costs a tenth of an event. */
export const EVENTS_A_LOOK = 32;
