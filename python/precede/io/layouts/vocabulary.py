"""The headings that count as evidence for a layout, in lower case and without punctuation."""

from precede.tables.words import vocabulary


def opposites(words: str) -> list[tuple[str, str]]:
    """A list of pairs of words, written as "home/away host/guest"."""
    return [(one, other) for one, other in (pair.split("/") for pair in words.split())]


def with_ids(words: str) -> tuple[str, ...]:
    """Each word alone, and as the heading of its id."""
    forms = ("{}", "{}id", "{}no", "{}nr", "{}num", "{}number", "id{}")
    return tuple(form.format(word) for word in words.split() for form in forms)


_PEOPLE = with_ids(
    "respondent resp sysresp response voter judge rater user person participant subject "
    "individual befragter teilnehmer répondant encuestado"
)
PEOPLE = (*_PEOPLE, "id")
TASKS = with_ids(
    "task set scenario choicetask choiceset situation question ques trial card chid obs "
    "observation aufgabe tâche tarea"
)
ORDERS = (*with_ids("order ranking ballot"), *_PEOPLE, *with_ids("race query qid chid case"), "id")
POSITIONS = with_ids("alt alternative concept option profile position pos konzept")
"""Of an option within a task."""
ITEMS = with_ids(
    "item label option alternative alt candidate product model variety statement feature"
)
CHOICES = vocabulary(
    "choice chosen selected picked chose choose ischosen selection best most wahl gewählt choix "
    "choisi elección eleccion elegido scelta escolha keuze"
)
EXTREMES = opposites(
    "best/worst most/least beste/schlechteste meilleur/pire mejor/peor migliore/peggiore "
    "melhor/pior"
)
BEST_AND_WORST = EXTREMES + opposites("pos/neg positive/negative b/w top/bottom")
COUNTS = vocabulary("weight weights count counts frequency freq votes")
RANK_WORDS = vocabulary(
    "rank ranking ranked choice pref preference place pos position pick top priority rang platz "
    "wahl präferenz priorität choix classement préférence priorité rango puesto lugar opción "
    "preferencia clasificación prioridad posición scelta classifica posizione preferenza escolha "
    "opção classificação posição keuze plaats voorkeur rangorde val valg rangordning sija miejsce "
    "rangering sijoitus helyezés pozycja wybór pořadí tercih "
    "место выбор ранг 第 位 希望 排名 순위"
)
"""The words beside which a number is a position."""
