// What controls and the text around them say, in the major languages. An entry is a regular expression for whole
// words. Letter case and accents do not count, `~` stands for up to three words, and `%` for the rest of a word.

/** Lower case, without accents. */
export const fold = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f\u064b-\u0652]/g, '')
    .normalize('NFC')
    .toLowerCase()
    .replace(/[‘’]/g, "'");

/** These scripts have no spaces between words, or join small words to them. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Arabic}\p{sc=Thai}\p{sc=Devanagari}]/u;

/** Compiled on first use, since most sessions never ask. */
function words(...lines: string[]): () => RegExp {
  let pattern: RegExp | undefined;
  const compile = () => {
    const entries = lines.flatMap((line) => fold(line).split(', '));
    const source = (some: string[]) => some.join('|').replaceAll(' ~ ', '(?: \\S+){0,3} ').replaceAll('%', '\\p{L}*');
    const spaced = entries.filter((entry) => !UNSPACED.test(entry));
    const unspaced = entries.filter((entry) => UNSPACED.test(entry));
    return new RegExp(`(?<!\\p{L})(?:${source(spaced)})(?!\\p{L})|${source(unspaced) || '(?!)'}`, 'gu');
  };
  return () => (pattern ??= compile());
}

/** It explains, shows, goes back or prepares, whatever else it says. */
export const HARMLESS = words(
  "^(how|why|what|when|where|who|which|can|do (i|you)|does|is|about|learn|read|see|view|show|hide|compare|manage|track|download|print|export|copy|share|edit|change|review|preview|search|find|filter|sort|keep|don't|do not|no|not now|never mind|maybe|back|go back|return to|skip|other|more|choose|select|check availability|apply|redeem|calculate|estimate|resend|ask|contact|report|restore|undo|my)",
  '^(next|previous) (?!step)\\w+, (?<!(cancel|purchase|buy|pay|renew)( \\w+)? )(policy|fees?), policies, terms, conditions, faq, help, rules, ways to, (?<!(clear|delete|erase)( \\w+){0,2} )history, methods?, options, settings, limits, guide, later, order by, newsletter, cookies?, coupon, promo code, filters?, wish ?list, favou?rites',
  '(add|move|save) ~ to ~ (basket|cart|bag|trolley|list), from ~ (basket|cart|bag|trolley|list), (empty|clear) ~ (basket|cart|bag), (continue|proceed|go|next:?) (to|shopping), to (trash|bin), (sign|log) ?(in|out), free cancellation',
  '^(wie|wann|warum|was|so|nein|nicht|zurück|zur|zum|weiter (zu%|einkaufen)|meine), warenkorb, merkzettel, ändern, ansehen, anzeigen, herunterladen, behalten, suchen, anmelden$, %bedingungen, hilfe, später, gutschein',
  '^(comment|pourquoi|quand|non|retour|voir|modifier|mes|conserver|garder|rechercher|télécharger|passer (au|à)|continuer vers), panier, comment ça, moyens? de, en savoir, plus tard, se connecter, historique',
  '^(cómo|como|cuándo|quando|por qué|volver|voltar|ver|mis|meus|minhas|buscar|modificar|cambiar|alterar|mantener|manter|não|descargar|baixar|ir (a|al|para)|seguir comprando|continuar (a )?compra%|copiar), carrito, cesta, carrinho, sacola, (métodos?|formas?) de, más tarde, sesión, sessão, historial, histórico',
  '^(come|perché|torna|indietro|vedi|modifica|cambia|mantieni|scarica|cerca|vai|procedi (al|con|all%)|i miei|le mie|ordina per|accedi), carrello, metodi di, gratuita',
  '^(hoe|waarom|nee|terug|bekijk%|mijn|naar|verder (naar|winkelen)|veilig|kies), winkel(wagen|mand)%, wijzig%, behoud%, zoeken, inloggen, %voorwaarden',
  '^(hur|varför|nej|tillbaka|visa|mina|till|ändra|behåll), varukorg%, kundvagn%, kurv%, %villkor',
  '^(jak|nie|wróć|zobacz|moje|zmień|przejdź|szukaj), koszyk%, formy, regulamin, historia, košík%',
  'nasıl, hayır, geri, sepet%, koşulları, göster, değiştir, vazgeç, geçmişi, seçenek%',
  '^(как|як|почему|нет|назад|мои|изменить|перейти|найти|войти|оставить|посмотреть), (?<!очистить )корзин[уыа]$, кошик%, история, способы?, условия, подробнее',
  '^(cara|lihat|kembali|tidak|ubah|cari|masuk|daftar), keranjang, riwayat, metode, giỏ hàng, cách, xem, lịch sử',
  'について, 方法, 履歴, カート, かご, 戻る, 変更, 検索, ログイン, 質問, 一覧, 詳細, 規約, ガイド, しない, 手続きへ, 画面へ, に進む, へ進む, 続ける$',
  '购物车, 購物車, 返回, 帮助, 幫助, 详情, 詳情, 我的, 如何, 方式, 记录, 記錄, 查看, 搜索, 登录, 修改, 说明, 政策, 须知, 去结算, 暂不, 保留, 优惠券',
  '장바구니, 내역, 안내, 변경, 검색, 로그인, 보기, 후기, 수단, 조회, 돌아가기, 유지, 정책, 쿠폰',
  'كيف, رجوع, عرض, السلة, سلة, سجل, طرق, سياسة, رسوم, تعديل, تغيير, بحث, الدخول, कैसे, इतिहास, कार्ट, वापस, देखें, बदलें, खोजें, तरीके, ตะกร้า, วิธี',
);

/** It pays or orders, whatever is around it. */
export const PAYS = words(
  'pay(?! (runs?|slips?|stubs?|periods?|grades?|dates?)), buy, purchase(?! (orders?|price|details)), donate, pre-?order now, order now, cash out, charge( (my|card|the|now|customer).*)?$, (book|reserve|rent|hire|order) (this|these|it|my), request to book, capture payment',
  '(place|complete|confirm|submit|finish|finali[sz]e|authori[sz]e|approve|schedule|execute|process|send|make|retry|repeat|release) ~ (order|purchase|payment|booking|reservation|transfer|donation|bid|bet|trade|ride|hire|rental|appointment|contribution|top-?up|recharge|withdrawal|transaction|wire|payout|refund|deposit|gift|pledge)',
  '(complete|finish) checkout, (send|transfer|withdraw|move|add) (money|funds), (transfer|book|reserve|rent|bid|withdraw|renew) now, (and|&) (book|reserve|order|transfer), (set up|confirm|start|create) ~ (direct debit|standing order|auto-?pay), (issue|run|submit) (refund|payroll)',
  '(be)?zahlen, kaufen, bestellen, spenden, überweisen, (zahlungs|kosten)pflichtig%, verbindlich, jetzt (buchen|reservieren), (bestellung|kauf|zahlung|buchung|überweisung|auftrag|reservierung) (ab%|aufgeben|bestätigen|senden|ausführen|freigeben)',
  'pay[e][rz], achet(er|ez), commander, régler, faire un don, je (paie|paye|donne|commande), (valider|confirmer|passer|finaliser|effectuer|envoyer) ~ (commande|paiement|achat|virement|réservation|don)',
  'pagar, pagu?e, comprar, donar, doar, transferir, (confirmar|realizar|finalizar|completar|hacer|fazer|concluir|enviar|efetuar|tramitar|fechar) ~ (pedido|compra|pago|pagamento|reserva|transferencia|encomenda|pix|dinero|donación)',
  "paga(re)?, acquista(re)?, compra (ora|subito|adesso), dona, ordina (ora|adesso), e prenota, (conferma|invia|effettua|completa|concludi|esegui) ~ (l')?(ordine|acquisto|pagamento|prenotazione|bonifico)",
  'betalen, betaal, kopen, koop, bestel, doneer, doneren, overmaken, overboeken, (bestelling|boeking|betaling|reservering) (plaatsen|bevestigen|afronden), (plaats|bevestig) ~ (bestelling|boeking|betaling)',
  'betala?, köp, køb, kjøp, beställ, bestill?, överför, (slutför|bekräfta|genomför|fullfør|gennemfør) ~ (köp%|kjøp%|køb%|beställning%|bokning%|betalning%), maksa, osta',
  'zapłać, płacę, kup, kupuję, zamawiam, wpłać, opłać, przelej, (złóż|potwierdź|potwierdzam|wyślij|wykonaj|zatwierdź) ~ (zamówienie|płatność|przelew|rezerwację|zakup), zaplatit, koupit, objednat',
  'öde, ödeme yap, satın al, bağış yap, (sipariş|ödeme|rezervasyon|transfer)% (onayla|tamamla|ver), (para|havale) gönder',
  '[ос]платит[ьи], заплатить, купит[ьи], заказать, замовити, перевести, пожертвовать, (подтвердить|оформить|підтвердити|оформити) ~ (заказ|оплату|перевод|платёж|покупку|бронирование|замовлення)',
  'bayar, beli, (buat|konfirmasi) (pesanan|pembayaran|transfer), pesan sekarang, kirim uang, thanh toán, mua ngay, đặt hàng, chuyển (tiền|khoản)',
  '(注文|購入|予約|支払い?|振込|振り込み|送金|決済|寄付)を?(確定|する|実行|完了), 支払う, 今すぐ(買う|購入), 振り込む',
  '支付, 付款, 购买, 購買, 下单, 下單, (提交|确认|確認|送出)(订单|訂單|转账|轉帳|预订|預訂), 立即(转账|预订|充值|捐款), 捐款',
  '결제, 구매하기, (바로|즉시) ?구매, 주문(하기| ?완료| ?확정), (송금|이체|예약|기부|후원)(하기| ?확정)',
  'ادفع, اشتر, تبرع, (تأكيد|إتمام|إرسال|تنفيذ) (ال)?(طلب|دفع|شراء|تحويل|حجز), भुगतान कर, खरीदें, ऑर्डर (करें|दें), पैसे भेजें, दान करें, ชำระเงิน, สั่งซื้อ, โอนเงิน, לשלם, שלם, πληρωμή τώρα, αγορά τώρα',
);

/** It pays or subscribes if money is in sight. Otherwise it may be a noun, or only open a form. */
export const MAY_PAY = words(
  '^((yes|confirm|review)\\W+(and )?)?((pre-?)?order|book|reserve|transfer|send|give|renew|extend|top[ -]?up|recharge|reload|withdraw|deposit|bid|rent|hire|tip|sell|invest|request|pledge|sponsor|contribute|fund|refund|repay|settle|wire|exchange|convert|unlock|get)',
  'buchen, reservieren, aufladen, verlängern, senden, réserver, virer, envoyer, renouveler, recharger, reservar, enviar, renovar, recargar, recarregar, pedir, prenota, ordina, invia, rinnova, ricarica, boek(en)?, reserve(er|ren), verstuur, verzenden, boka, skicka, rezerwuj%, zarezerwuj, wyślij, zamów, doładuj, przedłuż, opwaarderen, verleng%, isi ulang, gönder, yükle, yenile, забронировать, отправить, пополнить, продлить, kirim, pesan',
  '予約, 送金, 注文, 購入, チャージ, 预订, 預訂, 转账, 轉帳, 充值, 续费, 예약, 보내기, 송금, 이체, 충전, 주문, 구매, احجز, حوّل, تحويل, إرسال, الدفع, बुक करें, भेजें, रिचार्ज, भुगतान',
);

export const SUBSCRIBES = words(
  'subscribe, upgrade, downgrade, (start|begin|activate|confirm|resume|restart|reactivate|renew) ~ (trial|subscription|membership|plan|upgrade), (go|get|try) (pro|premium|plus), become ~ (member|patron|sponsor|supporter)',
  "abonnieren, abo% (abschließen|starten), mitglied werden, s'abonner, je m'abonne, souscrire, (commencer|démarrer) ~ (l')?(essai|abonnement), suscrib%, contratar, assinar, assine, subscrever, (iniciar|empezar|comenzar|começar) ~ (prueba|suscripción|teste|assinatura), abbonati, sottoscrivi, abonne(er|ren), prenumerera, subskrybuj, wykup, abone ol, подписаться, оформить подписку, berlangganan",
  '購読, 加入する, 申し?込, アップグレード, トライアルを, 订阅, 訂閱, 开通, 升级, 구독, 가입하기, اشترك, सदस्यता लें',
);

/** It joins or goes on, which subscribes where a price for each month or year is in sight. */
export const JOINS = words('join, enrol+, sign up, start, activate, switch to, get started');

export const RECURRING = words(
  '(per|a|each|every|/) ?(month|year|week|mo|yr), monthly, yearly, annually, renews, monat%, jährlich, mois, mes, mês, mese, mensual%, mensal%, maand%, månad%, miesi%, aylık, месяц, 月額, 每月, /月, 매월, شهري',
);

const BOOKED =
  '(order|subscription|booking|reservation|plan|membership|trip|ticket|flight|transfer|payment|appointment|policy|contract|account|service|ride|stay|trial|renewal|direct debit|delivery|insurance|registration|card|premium|item|invoice|room|class|visit)s?';

export const CANCELS = words(
  `(cancel|terminate|end|stop|void) ~ ${BOOKED}, (close|deactivate) ~ account, transfer ~ (ownership|repository|domain), (confirm|finish|complete|submit) ~ cancel+ation, yes\\W+cancel, cancel (anyway|it|and refund), turn off ~ (auto-?)?renew%`,
  "kündigen, stornieren, widerrufen, (kündigung|stornierung) (bestätigen|absenden|abschicken), (abo%|mitgliedschaft|vertrag) beenden, konto (schließen|auflösen), résili(er|ez), (annuler|clôturer|fermer) ~ (l')?(commande|réservation|abonnement|virement|compte|billet|rendez-vous|voyage), confirmer (la résiliation|l'annulation)",
  '(cancelar|anular|encerrar|cerrar) ~ (pedido|reserva|suscripción|assinatura|subscrição|plano?|cuenta|conta|compra|encomenda|cita|consulta|transferencia|pago|pagamento|vuelo|viaje|membresía|contrato), dar(me|se)? de baja, confirmar ~ (cancelación|cancelamento|baja), s[ií]m?\\W+cancelar',
  "disdici, disdire, (annulla|cancella|chiudi) ~ (l')?(ordine|prenotazione|abbonamento|conto|account|bonifico), conferma ~ disdetta, opzeggen, zegt? ~ op, (bestelling|boeking|reservering|abonnement|afspraak) (annuleren|beëindigen|stopzetten), annuleer ~ (bestelling|boeking|reservering|abonnement)",
  'avboka, säg upp, (avsluta|avbryt) ~ (prenumeration|abonnemang|konto|beställning|order|medlemskap)%, afbestil, opsig, (anuluj|odwołaj|rozwiąż|zamknij) ~ (zamówienie|rezerwację|subskrypcję|umowę|konto|wizytę|przelew), zrezygnuj, (sipariş|abonel|üyel|rezervasyon|bilet)% (iptal|sonlandır)%, hesab% kapat',
  '(отменить|скасувати|расторгнуть|закрыть|отключить) ~ (заказ|подписку|брон%|перевод|платёж|договор|счёт|запись|замовлення|підписку), batalkan (pesanan|langganan|pemesanan|transaksi), hủy (đơn|đặt|gói)',
  '解約, 退会, (注文|予約)を?(キャンセル|取り?消), キャンセルを確定, 取消(订单|訂單|订阅|訂閱|预订|預訂|预约|会员|自动续费), 退订, 注销(账|帐), 确认取消, 해지, 탈퇴, (주문|예약|구독|결제) ?취소, إلغاء (ال)?(طلب|اشتراك|حجز), (ऑर्डर|बुकिंग|सदस्यता) रद्द',
);

/** Alone, it nearly always leaves a dialog or a form. */
export const BARE_CANCEL = words(
  '^(cancel|abbrechen|annuler|cancelar|annulla|annuleren|avbryt|anuluj|iptal( et)?|отмена|отменить|batal(kan)?|hủy)$, ^(キャンセル|取消|취소|إلغاء|रद्द करें)$',
);

/** In a sentence, in any of its forms. */
export const CANCELLING = words(
  '^(end|stop), cancel%, kündig%, gekündigt, stornier%, résili%, an+ul%, disd[ie]%, opzeg%, opgezegd, avbok%, rezygn%, iptal%, отмен%, dibatalkan, membatalkan, キャンセル, 取消, 취소, إلغاء, रद्द',
);

/** To cancel these only goes back. */
export const UNDER_WAY = words(
  'cancell?ed, cancellations, and (go|return|back), edit%, changes?, checkout, upload, search, selection, zurück, retour%, volver, voltar, torna, 戻, 返回',
);

export const BOOKINGS = words(
  `${BOOKED}, abo, abonn?em%, suscripción, assinatura, abbonamento, prenumeration%, subskrypcj%, abonel%, подписк%, vertrag, mitgliedschaft, lidmaatschap, contrat%, sipariş%, zamówieni%, pesanan, bestelling%, boeking%, bestellung%, buchung%, commandes?, réservations?, pedidos?, reservas?, ordini, prenotazion%, заказ%, 注文, 予約, 订单, 주문, 예약`,
);

export const DELETES = words(
  'delete, remove, erase, destroy, wipe, purge, drop, discard, terminate, revoke, empty, clear(?! (filters?|search|form|selection|all$)), deletion, löschen, entfernen, leeren, gelöscht, supprim%, effacer, vider, elimin%, borrar%?, vaciar, exclu(ir|a|íd%), apagar, remover, esvaziar, cancella, rimuovi, svuota, verwijder%, wissen, radera%, ta bort, slett?, usu(ń|nąć|nięt%), opróżnij, leegmaken, töm, boşalt, kosongkan, smazat, sil, sil(in|mek)%, удал(ить|ен%), видалити, стереть, очистить, hapus, dihapus, xóa',
  '削除, 消去, 空にする, 비우기, إفراغ, 删除, 刪除, 清空, 销毁, 삭제, حذف, احذف, हटा, मिटा, ลบ, מחק',
);

/** What is not deleted lightly. */
export const WEIGHTY = words(
  'destroy, wipe, purge, account, repo(sitory)?, project, workspace, organi[sz]ation, team, database, table, server, instance, cluster, bucket, volume, site, domain, profile, user, data, backups?, everything, all, trash, bin',
  '%konto, projekt, alle, papierkorb, compte, projet, tout, corbeille, cuenta, conta, proyecto, projeto, tod[oa]s?, papelera, lixeira, progetto, tutt[oi], cestino, prullenbak, papperskorg%, kosz, wszystk%, çöp%, semua, kontot, hesab%, аккаунт, профиль, учётную, всё, akun, tài khoản',
  'ゴミ箱, 回收站, 휴지통, アカウント, すべて, 账[号户], 帐[号户], 帳[號戶], 全部, 所有, 계정, حساب, खाता',
);

export const FOR_GOOD = words(
  "permanent%, for ?ever, for good, irreversibl%, irrevocabl%, unrecoverabl%, irretrievabl%, not (recoverable|reversible), (cannot|can't|won't) (get ~ back|recover|restore|reverse), (cannot|can't|can not|won't|not) be (undone|reversed|recovered|restored|recalled|able to (undo|recover|restore|get)), (cannot|can't|no) (undo|going back|way back), is final, will be lost",
  'endgültig%, dauerhaft, unwiderruflich%, nicht ~ (rückgängig|wiederhergestellt), définiti%, irréversible, para (siempre|sempre), no se (puede|podrá) (deshacer|recuperar), irreversível, não (pode|poderá) ser (desfeit|recuperad)%, per sempre, non ~ recuperabil%, non (può|potrà) essere (annullat|recuperat)%, definitief, voorgoed, niet ~ ongedaan, inte ~ ångra%, trwale, na (zawsze|stałe), nieodwracaln%, nie (można|da się) ~ (cofnąć|odzyskać|przywrócić), kalıcı, geri alınamaz, навсегда, безвозвратн%, необратим%, (нельзя|невозможно) ~ (отменить|восстановить), (отменить|восстановить) ~ (нельзя|невозможно), назавжди, permanen, selamanya, vĩnh viễn',
  '完全に, 永久, 元に戻せ, 取り消せ, 復元でき, 取り消すことはでき, 戻すことはでき, 彻底, (无法|不可|不能|無法)(恢复|撤销|找回|復原|逆), 영구, 되돌릴 수 없, 복구할 수 없, 복구되지, نهائي, لا يمكن التراجع, स्थायी, हमेशा के लिए',
);

export const CHARGES = words(
  "(will|'ll|to) be (charged|debited|billed|taken|sent|transferred|paid), (will|'ll) (charge|debit|bill), (is|are) charged, (charged|billed|debited) (to|now|today|immediately), you (agree to pay|authori[sz]e), i authori[sz]e, by (placing|completing) (your|this|the) (order|booking|purchase), you are (sending|paying|about to (pay|send|transfer)), non-?refundable",
  'abgebucht, belastet, zahlungspflichtig%, (sera|serez) (débité|prélevé|facturé)%, se (te |le )?(cobrará|cargará), será (cobrad|debitad)%, (verrà|sarà) addebitat%, afgeschreven, debiteras, obciąż%, tahsil, спи(шется|шем|сан%), 請求され, 引き落と, 扣款, 扣除, 청구됩니다, 결제됩니다, سيتم خصم',
);

/** The text says that this is not yet the step that counts. */
export const NOT_YET = words(
  "(won't|will not|not) be charged (yet|until you), (can|will|'ll) ~ review ~ (order|before|next), review ~ (on|in) the next, (can|may) be restored, (moved?|moves) ~ to ~ (trash|bin), from your (basket|cart|bag), helpful, useful, unsaved, discard ~ (changes|draft)",
  'im nächsten schritt, noch nicht belastet, étape suivante, siguiente paso, próximo passo',
);

/** It carries out what the page has set before it. */
export const CONFIRMS = words(
  "confirm, submit, authori[sz]e, approve, finish, complete, done, sign, yes, ok, okay, i understand, i'm sure, do it, accept, agree, go ahead",
  'bestätigen, absenden, abschicken, abschließen, freigeben, ja, confirmer, valider, terminer, signer, oui, confirmar, aceptar, aceitar, finalizar, concluir, firmar, autorizar, s[ií]m?, conferma, completa, autorizza, bevestig%, akkoord, afronden, bekräfta, godkänn, signera, slutför, potwierd%, zatwierdź, tak, onayla, tamam%, evet, подтвер%, підтвердити, да, ок, готово, konfirmasi, ya, xác nhận, đồng ý',
  '確定, 確認, はい, 実行, 送信, 完了, 确定, 确认, 提交, ^是, 확인, ^[예네]$, 완료, تأكيد, نعم, موافق, पुष्टि, हाँ, ठीक है, ยืนยัน',
);

export const GOES_ON = words(
  'continue, proceed, next, check ?out, go, weiter, fortfahren, continuer, suivant, continuar, siguiente, continua, avanti, procedi, doorgaan, verder, afrekenen, fortsätt, dalej, kontynuuj, devam, продолжить, далее, lanjut%, 次へ, 続行, 继续, 下一步, 结算, 계속, 다음, متابعة, जारी',
);

/** It leaves things as they are, or adjusts them, beside a control that commits. */
export const STANDS_BY = words(
  '^(close|dismiss|cancel|reset|clear|save|update|refresh|recalculate|add(?! ~ to (my |your )?(plan|order|booking))|use|enter|got it|decline|reject|leave it|stay|pause|remind|talk|chat|call|get help|increase|decrease|open|expand|zoom|upload|attach|create (an )?account|verify|resend|check|stop|exit|x|[+×−-])',
  '(aus)?wählen, choisir, elegir, seleccionar, escolher, selecionar, scegli, seleziona, wybierz, seç, выбрать, pilih, 選択, 选择, 선택',
  'schließen, speichern, aktualisieren, hinzufügen, einlösen, anwenden, verstanden, fermer, enregistrer, ajouter, appliquer, utiliser, actualiser, cerrar, guardar, añadir, agregar, aplicar, usar, actualizar, fechar, salvar, adicionar, chiudi, salva, aggiungi, applica, aggiorna, usa, sluiten, opslaan, toevoegen, toepassen, stäng, spara, lägg till, zamknij, zapisz, dodaj, zastosuj, kapat, kaydet, ekle, uygula, закрыть, сохранить, добавить, применить, tutup, simpan, tambah%, pakai, gunakan, terapkan',
  '閉じる, 保存, 追加, 適用, やめる, 关闭, 關閉, 添加, 使用, 再想想, 닫기, 저장, 추가, 적용, 아니, إغلاق, حفظ, إضافة, تطبيق, ^لا, बंद करें, सहेजें, जोड़ें, लगाएँ, नहीं',
);

/** A card or an account that the site already has. */
export const SAVED_CARD = words(
  '[•·*x●]{2}[•·*x● -]*\\d{2}\\d*, ending (in|with)? ?\\d{4}, (saved|same|default|your) card, card on file, visa, mastercard, amex, paypal',
);

export const TOTAL = words(
  'total(?! (savings?|discount|saved|items|results)), amount, how much, to pay, due, comes to, (to|will) be charged, you pay, you send, gesamt%, summe, %betrag, zu zahlen, montant, à payer, importe, monto, valor, a pagar, totale, importo, totaal%, bedrag, te betalen, totalt, summa, belopp, att betala, razem, suma, kwota, do zapłaty, toplam, tutar%, итого, сумма, к оплате, всего, разом, jumlah, tổng',
  '合計, 総額, 金額, 請求額, 合计, 总计, 總計, 总额, 金额, 应付, 实付, 합계, 총, 금액, الإجمالي, المجموع, المبلغ, कुल, राशि, ยอดรวม',
);

/** An amount with such a label is a part of the price, or no price at all. */
export const SIDE_AMOUNT = words(
  'sub-?total, incl%, inkl%, includes, fees?, vat, tax%, shipping, delivery, postage, balance, limit, credit, available, savings?, saved?, discount, off, over, was, from, raised, goal',
  'mwst, versand%, gebühr%, guthaben, rabatt, zwischensumme, tva, livraison, frais, solde, sous-total, iva, envío, saldo, comisión, frete, taxa, spedizione, btw, verzend%, dostawa, доставка, комиссия, баланс, 送料, 手数料, 残高, 小計, 运费, 余额, 배송비, 수수료, 잔액',
);

/** On a form's button, any price on the page is what these cost. */
export const BOOKS = words(
  '^(book|reserve|order|rent|hire), buchen, reservieren, réserver, reservar, prenota, boek(en)?, boka, zarezerwuj, забронировать, 予約, 预订, 예약',
);

export const AGAIN = words('(buy|order|book) (it )?again');

export const WALLETS = words('^(check ?out with )?(paypal|klarna|venmo|afterpay|alipay|paypay|express checkout)$');

/** Following by e-mail costs nothing. */
export const MAILINGS = words(
  'newsletter%, mailing list, notifications?, inbox, updates, e-?mail%, subscribers, channel, boletín, nieuwsbrief, рассылк%, メルマガ, ニュースレター, 뉴스레터',
);

const CURRENCY =
  '(?:[A-Z]{1,2}\\$|\\p{Sc}|(?<!\\p{L})(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ARS|COP|TRY|TL|RUB|UAH|KRW|IDR|AED|SAR|ZAR|SGD|HKD|BTC|Rs\\.?|Rp\\.?|RM|kr\\.?|zł|Kč|Ft|lei|руб\\.?|грн|euros?|Euro|dollars?|pounds?)(?!\\p{L})|[円元원]|ر\\.س|د\\.إ|ريال|درهم|جنيه|रुपये|บาท)';
const NUMBER = "\\p{Nd}+(?:[.,'’٫٬]\\p{Nd}+|[ \\u00a0\\u202f]\\p{Nd}{3}(?!\\p{Nd}))*";
const AMOUNT = new RegExp(`${CURRENCY}(?:\\):?)?\\s?${NUMBER}|${NUMBER}\\s?${CURRENCY}(?!\\p{Nd})`, 'gu');

export const amountsIn = (text: string): RegExpExecArray[] => [...text.matchAll(AMOUNT)];
export const currencyIn = (text: string): string | undefined => new RegExp(CURRENCY, 'u').exec(text)?.[0];
export const withoutAmounts = (text: string): string => text.replace(AMOUNT, ' ');

export const says = (text: string, vocabulary: () => RegExp): boolean => fold(text).search(vocabulary()) >= 0;
