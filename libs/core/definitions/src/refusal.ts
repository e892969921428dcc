/** This is why a value cannot be read. It is returned and not thrown, since a request may hold a great many. */
export class Refusal {
  constructor(
    readonly reason: string,
    /** This is the option of the request that would let it be read. */
    readonly member?: string,
  ) {}
}
