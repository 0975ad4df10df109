// Which fields and values are sensitive: by markup, by a label in a major language, or by a checksum.
import { lineageOf } from '../dom/tree.ts';
import { markOf } from '../masking/fields.ts';
import { labelledBy, labelsOf } from './names.ts';
import { codeBoxesAround } from './roles.ts';

/** Also the label under which such a value is masked. */
export type SensitiveKind =
  'password' | 'card' | 'card-expiry' | 'security-code' | 'one-time-code' | 'bank-account' | 'national-id';

const AUTOCOMPLETE: [RegExp, SensitiveKind][] = [
  [/password/, 'password'],
  [/\bcc-number/, 'card'],
  [/\bcc-csc/, 'security-code'],
  [/\bcc-exp/, 'card-expiry'],
  [/\bone-time-code/, 'one-time-code'],
];
/** Markup that says the field is for something else outranks any word near it. */
const ORDINARY = /\b(username|e-?mail|name|postal-code|tel|address|organization|url|bday|country)\b/;

/** `words` count only whole. `parts` are stems, compounds, or in scripts that have no spaces. */
const anyOf = (words: string, parts: string) =>
  new RegExp(`(?<!\\p{L})(${words.split(', ').join('|')})(?!\\p{L})|${parts.split(', ').join('|')}`, 'u');

/** The first that fits counts. */
const WORDS: [RegExp, SensitiveKind][] = [
  [
    anyOf(
      'otp, totp, [2m]fa, tan, (sms|auth|login|access|recovery|backup|digit|authenticator|authentication) ?code, two (factor|step), код из (sms|смс), код подтверждения',
      'one ?time ?(code|pass|pin), verification ?code, einmal(code|passwort), (bestätigungs|verifizierungs|verificatie|bevestigings)code, code (de vérification|à usage unique|reçu par sms), c[oó]digo (de (verifica|un solo uso|acceso)|sms), codice (di verifica|monouso), kod (weryfikacyjny|sms|jednorazowy), (engångs|verifierings)kod, doğrulama kodu, kode verifikasi, mã xác (minh|thực|nhận), одноразов, 验证码, 驗證碼, 認証コード, 確認コード, ワンタイム, 인증 ?(번호|코드), رمز التحقق, सत्यापन कोड, ओटीपी',
    ),
    'one-time-code',
  ],
  [
    anyOf(
      'cv[cvn] ?2?, csc, card code',
      'security ?code, card verification, prüf(nummer|ziffer), (sicherheits|beveiligings)code, cryptogramme, code de s[ée]curit[ée], c[oó]digo de segur, codice di sicurezza, kod (bezpieczeństwa|zabezpieczający), säkerhetskod, güvenlik kodu, kode keamanan, mã bảo mật, код безопасности, 安全码, 安全碼, セキュリティー?コード, 보안 ?(코드|번호), رمز الأمان, सुरक्षा कोड',
    ),
    'security-code',
  ],
  [
    anyOf(
      'pin, pin ?code, pwd, passwd, pass(word|code|phrase)s?(?! (hint|reminder)), senha, has[lł]o, şifre(niz)?, parola(?! chiave), пин',
      'passwort, kennwort, geheimzahl, mot de passe, code (secret|confidentiel), contrase[nñ]a, clave de acceso, palavra passe, wachtwoord, lösenord, kata sandi, mật khẩu, парол, 密码, 密碼, パスワード, 暗証番号, 비밀 ?번호, كلمة (المرور|السر), पासवर्ड',
    ),
    'password',
  ],
  [
    anyOf(
      'cc, cc ?(num|number|no), card ?(no|num|nr), (credit|debit) ?card(?! ?(name|holder|type))',
      'card ?(number|#), karten ?(nummer|nr), (num[ée]ro|n°) de (la )?carte, carte (bancaire|de crédit), n[uú]mero de (la )?tarjeta, tarjeta de cr[eé]dito, n[uú]mero d[oe] cart[aã]o, numero (di |della )?carta, kaartnummer, numer karty, kortnummer, kart numarası, nomor kartu, số thẻ, номер (банковской )?карт, 卡号, 卡號, カード番号, 카드 ?번호, رقم البطاقة, कार्ड (नंबर|संख्या)',
    ),
    'card',
  ],
  [
    anyOf(
      'iban, rib, clabe, sort ?code, (account|acct|routing) ?(no|num|number), bank account',
      'konto ?(nummer|nr), num[ée]ro de compte, n[uú]mero de cuenta, n[uú]mero d[ae] conta, numero (di |del )?conto, rekeningnummer, numer (konta|rachunku), hesap numarası, nomor rekening, số tài khoản, номер сч[её]та, 银行[账帐][号户], 銀行帳[號戶], 口座番号, 계좌 ?번호, رقم الحساب, खाता (नंबर|संख्या)',
    ),
    'bank-account',
  ],
  [
    anyOf(
      'ssn, nino, dni, nif, curp, cpf, bsn, pesel, nik, cccd, снилс, инн, national id, tax ?(payer )?id, passport (no|number)',
      'social (security|insurance), national (insurance|identi), aadha?ar, sozialversicherungs, steuer ?id, ausweisnummer, s[ée]curit[ée] sociale, seguridad social, documento de identidad, codice fiscale, burgerservicenummer, personnummer, kimlik (no|numarası), номер паспорта, 身份证, 身分證, マイナンバー, 個人番号, 주민 ?(등록)? ?번호, رقم الهوية, आधार',
    ),
    'national-id',
  ],
];

const MAX_CLUE_LENGTH = 80;
const MAX_CODE_BOXES = 8;
const passwordFields = new WeakSet<Element>();

/** A field stays one after "show password" has turned it into plain text, provided that this was asked before. */
export function isPassword(field: Element): boolean {
  if (!(field instanceof HTMLInputElement)) return false;
  // Our own mask is the one that is marked important.
  const isDotted = () =>
    !field.style.getPropertyPriority('-webkit-text-security') &&
    getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none';
  if (field.type === 'password' || /password/.test(field.autocomplete) || isDotted()) passwordFields.add(field);
  return passwordFields.has(field);
}

/** Its value is never told. */
export const isMasked = (field: Element): boolean => markOf(field) !== undefined || isPassword(field);

export const rememberPasswordField = (field: Element): void => void passwordFields.add(field);

/** Many forms put the words before a field without tying the two together. */
function wordsBefore(field: Element): string {
  for (const at of lineageOf(field).slice(0, 3)) {
    for (let node = at.previousSibling; node; node = node.previousSibling) {
      if (node instanceof Element && (node.matches('input,select') || node.querySelector('input,select'))) return '';
      const text = node instanceof Comment ? '' : (node.textContent?.trim() ?? '');
      if (text) return text.length <= MAX_CLUE_LENGTH ? text : '';
    }
  }
  return '';
}

/** All that the markup and the label say of a field, as words in lower case. */
export function cluesOf(field: Element): string {
  const names = [
    ...labelsOf(field).map(({ textContent }) => textContent),
    labelledBy(field),
    field.ariaLabel ?? '',
  ].filter((text) => text.trim());
  const attributes = ['name', 'id', 'placeholder', 'title', 'data-testid'].map(
    (name) => field.getAttribute(name) ?? '',
  );
  return [...(names.length > 0 ? names : [wordsBefore(field)]), ...attributes]
    .join(' | ')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\s_.-]+/g, ' ')
    .toLowerCase();
}

function ownKindOf(field: Element): SensitiveKind | undefined {
  const autocomplete = field.getAttribute('autocomplete')?.toLowerCase() ?? '';
  const declared = AUTOCOMPLETE.find(([pattern]) => pattern.test(autocomplete))?.[1];
  if (declared && field.matches('input,select')) return declared;
  if (!(field instanceof HTMLInputElement) || !/^(text|password|tel|number)$/.test(field.type)) return undefined;
  if (isPassword(field)) return 'password';
  const clues = ORDINARY.test(autocomplete) || /^(e-?mail|user(name)?|phone)$/i.test(field.name) ? '' : cluesOf(field);
  return WORDS.find(([pattern]) => pattern.test(clues))?.[1];
}

/** The boxes that take one value between them, such as a code's or a card's. Otherwise the field alone. */
export function boxesOf(field: Element): Element[] {
  if (!(field instanceof HTMLInputElement)) return [field];
  const code = codeBoxesAround(field);
  if (code.length > 1 || field.maxLength !== 4) return code.length > 1 ? code : [field];
  const groups = lineageOf(field)
    .slice(1, 4)
    .map((holder) => [...holder.querySelectorAll('input[maxlength="4"]')]);
  return groups.find(({ length }) => length === 4) ?? [field];
}

export function sensitiveKindOf(field: Element): SensitiveKind | undefined {
  const boxes = boxesOf(field);
  const kind = boxes.map(ownKindOf).find(Boolean);
  const isCode = boxes.length > 1 && boxes.length <= MAX_CODE_BOXES && field.getAttribute('maxlength') === '1';
  return kind ?? (isCode ? 'one-time-code' : undefined);
}

const digitsOf = (text: string) => Array.from(text.replace(/\D/g, ''), Number);
const weighted = (digits: number[], weightAt: (index: number) => number) =>
  digits.reduce((sum, digit, index) => sum + digit * weightAt(index), 0);

function isCard(text: string): boolean {
  const digits = digitsOf(text);
  const luhn = digits
    .toReversed()
    .reduce((sum, digit, index) => sum + (index % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit), 0);
  return (
    luhn % 10 === 0 &&
    /^(3[47]\d{13}|3[068]\d{12}|(2[2-7]|35|4\d|5\d)\d{14}|[46]\d{18}|6\d{15,17})$/.test(digits.join(''))
  );
}

function isIban(text: string): boolean {
  const plain = text.replace(/ /g, '');
  const digits = (plain.slice(4) + plain.slice(0, 4)).replace(/[a-z]/gi, (letter) => String(parseInt(letter, 36)));
  return plain.length >= 15 && BigInt(digits) % 97n === 1n;
}

function isCpf(text: string): boolean {
  const digits = digitsOf(text);
  return [9, 10].every(
    (count) => ((weighted(digits.slice(0, count), (index) => count + 1 - index) * 10) % 11) % 10 === digits[count],
  );
}

const isDni = (text: string) =>
  'TRWAGMYFPDXBNJZSQVHLCKE'[
    Number(digitsOf(text.replace(/^[xyz]/i, (letter) => String('XYZ'.indexOf(letter.toUpperCase())))).join('')) % 23
  ] === text.at(-1)?.toUpperCase();

const isChineseId = (text: string) =>
  '10X98765432'[weighted(digitsOf(text.slice(0, 17)), (index) => 2 ** (17 - index) % 11) % 11] ===
  text.at(-1)?.toUpperCase();

const CHECKED: [RegExp, (text: string) => boolean, SensitiveKind][] = [
  [/\b[1-9]\d{5}(19|20)\d\d[01]\d[0-3]\d{4}[\dx]\b/gi, isChineseId, 'national-id'],
  [/(?<!\d)\d{4}([ -]?\d){10,15}(?!\d)/g, isCard, 'card'],
  [/\b[a-z]{2}\d\d( ?[a-z\d]){11,30}\b/gi, isIban, 'bank-account'],
  [/\b\d{3}\.\d{3}\.\d{3}-\d\d\b/g, isCpf, 'national-id'],
  [/\b[xyz\d]\d{7}-?[a-z]\b/gi, isDni, 'national-id'],
  // An American number has no checksum, but nothing else is written like it.
  [/\b(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}\b/g, () => true, 'national-id'],
];

/** The values in a text that prove to be sensitive by themselves. */
export function checksummedIn(text: string): { kind: SensitiveKind; value: string }[] {
  if (!/\d\d/.test(text)) return [];
  return CHECKED.flatMap(([pattern, isValid, kind]) =>
    [...text.matchAll(pattern)].flatMap(([run]) => {
      // What follows after a space, such as an expiry date, may have been taken in too.
      const words = run.split(' ');
      const value = words.map((_word, index) => words.slice(0, words.length - index).join(' ')).find(isValid);
      return value ? { kind, value } : [];
    }),
  );
}
