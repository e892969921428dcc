/** Gives the type without parameters, in lower case. */
export const mediaTypeOf = (contentType = ''): string => contentType.replace(/;.*/s, '').trim().toLowerCase();

export const isJsonType = (contentType: string | undefined): boolean => /[/+]json$/.test(mediaTypeOf(contentType));
