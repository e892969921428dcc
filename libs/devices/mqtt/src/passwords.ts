import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Rates } from '#core/base';
import { isPassword } from '#core/credentials';

/** After so many wrong passwords in a row, an address has one try a second at that account. */
const FREE_TRIES = 10;
const REMEMBERED = 100_000;

/** Checks the passwords that people have chosen. Unlike a key, one can be guessed, so guessing is slowed. */
@Injectable()
export class Passwords {
  readonly #guesses = new Rates(1);
  /** These have proved right, or are being checked. Many sensors may share an account, and each comes back often. */
  readonly #known = new Map<string, Promise<boolean>>();

  /** Gives why it is not taken, if it is not. */
  async faultOf(password: string, hash: string, address: string): Promise<string | undefined> {
    const id = createHash('sha256').update(`${hash} ${password}`).digest('base64');
    const known = this.#known.get(id);
    if (
      this.#guesses.spend(`${address} ${hash}`, known ? 0 : 1, performance.now(), (FREE_TRIES - 2) * 1000) === Infinity
    )
      return 'Its address has given too many wrong passwords, so this one was not checked.';
    if (this.#known.size >= REMEMBERED) this.#known.clear();
    const checked = known ?? isPassword(password, hash);
    this.#known.set(id, checked);
    if (await checked) return undefined;
    this.#known.delete(id);
    return 'The password is wrong.';
  }
}
