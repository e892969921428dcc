/** C, Arduino, Python and JavaScript print these for a sensor that gave no number. */
export const NO_READING = /^[-+]?(?:nan(?:\(\w*\))?|infinity|inf|ovf)(?!\w)/i;

export const isNoReading = (text: string): boolean => NO_READING.exec(text.trim())?.[0] === text.trim();
