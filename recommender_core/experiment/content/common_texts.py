"""These are the default texts that belong to no one screen: buttons, errors and notices."""

from recommender_core.experiment.content.texts import Defaults, bilingual

COMMON_TEXTS: Defaults = {
    "interface.study_title": bilingual("A study on recommendations", "Eine Studie zu Empfehlungen"),
    "interface.next": bilingual("Continue", "Weiter"),
    "interface.progress": bilingual("Progress", "Fortschritt"),
    "interface.round": bilingual("Round {number} of {count}", "Runde {number} von {count}"),
    "interface.round_of_part": bilingual(
        "Part {part} of {parts}, round {number} of {count}",
        "Teil {part} von {parts}, Runde {number} von {count}",
    ),
    "interface.optional": bilingual("(optional)", "(freiwillig)"),
    "interface.decimal_mark": bilingual(".", ","),
    "interface.demo": bilingual(
        "Demonstration: this study's model was trained on simulated data.",
        "Vorführung: Das Modell dieser Studie wurde mit simulierten Daten trainiert.",
    ),
    "multiple.any": bilingual("Select all that apply.", "Wählen Sie alles, was zutrifft."),
    "multiple.at_least": bilingual("Select at least {fewest}.", "Wählen Sie mindestens {fewest}."),
    "multiple.at_most": bilingual("Select up to {most}.", "Wählen Sie bis zu {most}."),
    "multiple.between": bilingual("Select {fewest} to {most}.", "Wählen Sie {fewest} bis {most}."),
    "multiple.exactly": bilingual("Select exactly {most}.", "Wählen Sie genau {most}."),
    "slider.untouched": bilingual(
        "Tap or click on the line to answer.", "Tippen oder klicken Sie auf die Linie."
    ),
    "slider.no_answer": bilingual("No answer yet", "Noch keine Antwort"),
    "slider.type": bilingual(
        "Please enter a number from {minimum} to {maximum}, in steps of {step}.",
        "Bitte geben Sie eine Zahl von {minimum} bis {maximum} ein, in Schritten von {step}.",
    ),
    "card.more": bilingual("More", "Mehr"),
    "card.less": bilingual("Less", "Weniger"),
    "card.close": bilingual("Close", "Schließen"),
    "card.badge": bilingual("A label on this item", "Eine Kennzeichnung dieses Eintrags"),
    "errors.summary": bilingual(
        "Some answers are missing or need another look. They are marked below.",
        "Einige Antworten fehlen oder müssen geprüft werden. Sie sind unten markiert.",
    ),
    "errors.required": bilingual(
        "Please answer this question.", "Bitte beantworten Sie diese Frage."
    ),
    "errors.invalid": bilingual(
        "This answer could not be accepted. Please try again.",
        "Diese Antwort konnte nicht angenommen werden. Bitte versuchen Sie es noch einmal.",
    ),
    "errors.whole_number": bilingual(
        "Please enter a whole number from {minimum} to {maximum}.",
        "Bitte geben Sie eine ganze Zahl von {minimum} bis {maximum} ein.",
    ),
    "errors.number": bilingual(
        "Please enter a number from {minimum} to {maximum}.",
        "Bitte geben Sie eine Zahl von {minimum} bis {maximum} ein.",
    ),
    "errors.too_long": bilingual(
        "Please use at most {limit} characters.", "Bitte verwenden Sie höchstens {limit} Zeichen."
    ),
    "errors.ambiguous_number": bilingual(
        "This number can be read in two ways. Please write {whole} if you mean thousands, or "
        "{fraction} if you mean decimals.",
        "Diese Zahl lässt sich auf zwei Arten lesen. Bitte schreiben Sie {whole}, wenn Sie "
        "Tausender meinen, oder {fraction}, wenn Sie Nachkommastellen meinen.",
    ),
    "errors.separators": bilingual(
        "Please write the number with nothing between the thousands, as in 25000.",
        "Bitte schreiben Sie die Zahl ohne Trennzeichen zwischen den Tausendern, etwa 25000.",
    ),
    "errors.count": bilingual("Left to check: {count}", "Noch zu prüfen: {count}"),
    "errors.unsent": bilingual(
        "This page could not be sent, but your answers are still here. Please check your internet"
        " connection and press the button again, now or in a few minutes.",
        "Diese Seite konnte nicht gesendet werden, aber Ihre Antworten sind noch da. Bitte prüfen"
        " Sie Ihre Internetverbindung und drücken Sie die Schaltfläche noch einmal, jetzt oder in"
        " ein paar Minuten.",
    ),
    "errors.already_sent": bilingual(
        "The page that you have just sent had reached us before, from another window or before "
        "your connection broke off. Those first answers count. Any changes since were not saved.",
        "Die Seite, die Sie gerade gesendet haben, hatte uns schon erreicht: aus einem anderen "
        "Fenster oder bevor Ihre Verbindung abbrach. Es zählen diese ersten Antworten. Spätere "
        "Änderungen wurden nicht gespeichert.",
    ),
    "errors.check": bilingual(
        "Please check your answers, as they cannot be changed later. Correct any slip below, and "
        "then press the button again.",
        "Bitte prüfen Sie Ihre Antworten, denn später lassen sie sich nicht mehr ändern. "
        "Korrigieren Sie unten, was nicht stimmt, und drücken Sie die Schaltfläche noch einmal.",
    ),
    "interface.sending": bilingual(
        "Your answers are being sent. Please wait.", "Ihre Antworten werden gesendet. Bitte warten."
    ),
    "interface.sending_slowly": bilingual(
        "This is taking longer than usual, but your answers are kept. You can wait, or check your "
        "internet connection and press the button again.",
        "Das dauert länger als sonst, aber Ihre Antworten bleiben erhalten. Sie können warten oder "
        "Ihre Internetverbindung prüfen und die Schaltfläche noch einmal drücken.",
    ),
    "waiting.title": bilingual("One moment, please", "Einen Moment, bitte"),
    "waiting.body": bilingual(
        "The next page is being prepared, and will open by itself. Your answers so far are saved.",
        "Die nächste Seite wird vorbereitet und öffnet sich von selbst. Ihre bisherigen Antworten "
        "sind gespeichert.",
    ),
    "identify.title": bilingual("Welcome back", "Willkommen zurück"),
    "identify.body": bilingual(
        "You have finished, and there is nothing left to answer. To see your last page again, "
        "please enter the ID with which you took part, or open your link to the study.",
        "Sie sind fertig und müssen nichts mehr beantworten. Um Ihre letzte Seite noch einmal zu "
        "sehen, geben Sie bitte die ID ein, mit der Sie teilgenommen haben, oder öffnen Sie Ihren"
        " Link zur Studie.",
    ),
    "identify.label": bilingual(
        "Your participant ID",
        "Ihre Teilnahme-ID",
    ),
    "identify.wrong": bilingual(
        "This page belongs to another ID. Please check what you typed.",
        "Diese Seite gehört zu einer anderen ID. Bitte prüfen Sie Ihre Eingabe.",
    ),
    "closed.title": bilingual("The study cannot start", "Die Studie kann nicht starten"),
    "closed.missing_id": bilingual(
        "This link does not hold a valid participant ID. Please open the study again from the "
        "site that sent you here. If you see this page again, send the researchers a message.",
        "Dieser Link enthält keine gültige Teilnahme-ID. Bitte öffnen Sie die Studie noch einmal "
        "über die Seite, von der Sie kommen. Falls Sie diese Meldung erneut sehen, schreiben Sie "
        "bitte dem Studienteam.",
    ),
    "closed.took_part": bilingual(
        "You have already taken part in this study, and each person can do so only once. Thank "
        "you for your interest.",
        "Sie haben an dieser Studie bereits teilgenommen, und das ist nur einmal möglich. Vielen "
        "Dank für Ihr Interesse.",
    ),
    "closed.started": bilingual(
        "You have already taken part in this study, so it cannot start again. If you have not "
        "finished, or still need your code, the button leads to where you left off.",
        "Sie haben an dieser Studie bereits teilgenommen, deshalb beginnt sie nicht neu. Falls Sie "
        "noch nicht fertig sind oder Ihren Code brauchen, führt die Schaltfläche dorthin, wo Sie "
        "aufgehört haben.",
    ),
    "closed.full": bilingual(
        "All places in this study are taken. We are sorry.",
        "Leider sind alle Plätze in dieser Studie vergeben.",
    ),
    "closed.not_open": bilingual(
        "This study is not open at the moment. Please reload this page later.",
        "Diese Studie ist zurzeit nicht geöffnet. Bitte laden Sie die Seite später neu.",
    ),
}
"""Any study may show these."""
MEDIA_TEXTS: Defaults = {
    "media.audio": bilingual("Sound", "Ton"),
    "media.video": bilingual("Video", "Video"),
    "media.more": bilingual("Still to play: {seconds} s", "Noch abzuspielen: {seconds} s"),
    "media.enough": bilingual("✓ Played long enough", "✓ Lange genug abgespielt"),
    "media.required": bilingual(
        "Before you can go on, please play each recording for at least {seconds} s, or to its end "
        "if it is shorter. Keep the sound on. Parts that you skip do not count.",
        "Bevor es weitergeht, spielen Sie bitte jede Aufnahme mindestens {seconds} s lang ab, "
        "kürzere bis zum Ende. Lassen Sie den Ton an. Übersprungene Teile zählen nicht.",
    ),
    "media.play_first": bilingual(
        "Please press play, and let this run for another {seconds} s. Then you can go on.",
        "Bitte starten Sie die Wiedergabe und lassen Sie sie noch {seconds} s laufen. Dann geht es "
        "weiter.",
    ),
    "media.muted": bilingual(
        "Please switch the sound on in this player. The time does not count without it.",
        "Bitte schalten Sie in diesem Player den Ton ein. Ohne Ton zählt die Zeit nicht.",
    ),
    "media.failed": bilingual(
        "This does not load. Please check your internet connection and try again. If it still "
        "fails, open your link in another browser.",
        "Das lädt nicht. Bitte prüfen Sie Ihre Internetverbindung und versuchen Sie es erneut. "
        "Hilft das nicht, öffnen Sie Ihren Link in einem anderen Browser.",
    ),
    "media.try_again": bilingual("Try again", "Erneut versuchen"),
    "media.needs_script": bilingual(
        "This page needs JavaScript. Please allow it in your browser, and reload the page.",
        "Diese Seite braucht JavaScript. Bitte erlauben Sie es in Ihrem Browser und laden Sie die "
        "Seite neu.",
    ),
    "errors.listen": bilingual(
        "Please play each recording for at least {seconds} s, or to its end if it is shorter.",
        "Bitte spielen Sie jede Aufnahme mindestens {seconds} s lang ab, kürzere bis zum Ende.",
    ),
}
"""Only a study with sound or video shows these."""
