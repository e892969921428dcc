/** Without parameters, in lower case. */
export const mediaTypeOf = (contentType = ''): string => contentType.split(';')[0]!.trim().toLowerCase();

export const isJsonType = (contentType: string | undefined): boolean => /[/+]json$/.test(mediaTypeOf(contentType));
