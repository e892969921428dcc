/** Each stands for a form or an editor that holds unsaved work. */
export const drafts = new Set<{ readonly isInDialog: boolean }>();
