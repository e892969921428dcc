/** Work that takes long tells a person through this what it is doing. */
export interface Reporter {
  readonly remark: (text: string) => void;
  /** With a total, it can show a share. */
  readonly progress: (label: string, done: number, unit: string, total?: number) => void;
}
