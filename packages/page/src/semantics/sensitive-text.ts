// Which words ask for a sensitive value, in the major languages, and which values prove to be one by a checksum.

/** Also the label under which such a value is masked. */
export type SensitiveKind =
  'password' | 'card' | 'card-expiry' | 'security-code' | 'one-time-code' | 'bank-account' | 'national-id';

/** `words` count only whole. `parts` are stems, compounds, or in scripts that have no spaces. */
const anyOf = (words: string, parts: string) =>
  new RegExp(`(?<!\\p{L})(${words.split(', ').join('|')})(?!\\p{L})|${parts.split(', ').join('|')}`, 'u');

/** The first that fits counts. */
const WORDS: [RegExp, SensitiveKind][] = [
  [
    anyOf(
      'otp, totp, [2m]fa, tan, (sms|auth|login|access|recovery|backup|digit|authenticator|authentication) ?code, two (factor|step), code (we|that we|sent|from your), код из (sms|смс), код подтверждения',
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
      'pin(?! (a|an|the|this|it|to|message)\\b), pin ?code, pwd, passwd, pass(word|code|phrase)s?(?! (hint|reminder)), senha, has[lł]o, şifre(niz)?, parola(?! chiave), пин',
      'passwort, kennwort, geheimzahl, mot de passe, code (secret|confidentiel), contrase[nñ]a, clave de acceso, palavra passe, wachtwoord, lösenord, kata sandi, mật khẩu, парол, 密码, 密碼, パスワード, 暗証番号, 비밀 ?번호, كلمة (المرور|السر), पासवर्ड',
    ),
    'password',
  ],
  [
    anyOf(
      'cc ?(num|number|no), card ?(no|num|nr), (credit|debit) ?card(?! ?(name|holder|type))',
      '(?<!(loyalty|library|membership) )card ?(number|#), karten ?(nummer|nr), (num[ée]ro|n°) de (la )?carte, carte (bancaire|de crédit), n[uú]mero de (la )?tarjeta, tarjeta de cr[eé]dito, n[uú]mero d[oe] cart[aã]o, numero (di |della )?carta, kaartnummer, numer karty, kortnummer, kart numarası, nomor kartu, số thẻ, номер (банковской )?карт, 卡号, 卡號, カード番号, 카드 ?번호, رقم البطاقة, कार्ड (नंबर|संख्या)',
    ),
    'card',
  ],
  [/\b(card|cc) ?exp|(?<!\/ ?)\bmm ?\/ ?(yy|jj|aa)\b/, 'card-expiry'],
  [
    anyOf(
      'iban, rib, clabe, sort ?code, (?<!customer )(account|acct|routing) ?(no|num|number), bank account',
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

export const kindAskedBy = (words: string): SensitiveKind | undefined =>
  WORDS.find(([pattern]) => pattern.test(words.toLowerCase()))?.[1];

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
