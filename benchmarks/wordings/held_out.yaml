# Wordings that the NLI judge was not developed on. A model wrote them without seeing the judge.
# {s} is a fact's subject, {v} its value and {c} the citation, such as [2].
relations:
  director:
    plans:
      - "Find out who {s} had as its director."
      - "What is the name of the filmmaker who directed {s}?"
      - "I should look up the directing credit for {s}."
      - "Use the documents to identify {s}'s director."
    claims:
      - "The entry for {s} gives {v} as its director {c}."
      - "{s} was made under the direction of {v} {c}."
      - "As document {c} explains, it was {v} who directed {s}."
      - "{v} is credited as the director of the film {s} in {c}."
  author:
    plans:
      - "Which author is {s} credited to?"
      - "Let me find the person who wrote {s}."
      - "Go through the sources to see who {s} was written by."
      - "The question requires knowing the author of {s}."
    claims:
      - "{v} authored the novel {s} {c}."
      - "The text of {c} states that {s} is by the author {v}."
      - "{s}'s author is {v}, as shown in passage {c}."
      - "Going by {c}, the person who wrote {s} is {v}."
  founder:
    plans:
      - "Who is credited with founding {s}?"
      - "Find the name of whoever started {s}."
      - "I need to work out who {s}'s founder was."
      - "Consult the passage about {s} to see who established it."
    claims:
      - "{v} started the company {s}, as noted in document {c}."
      - "Source {c} credits the founding of {s} to {v}."
      - "{s}, according to {c}, was originally established by {v}."
      - "I can confirm that the person who founded {s} is {v} {c}."
  studio:
    plans:
      - "By which company was {s} produced?"
      - "Look up the production credit for {s} to get the company."
      - "We need to identify the studio that made {s}."
      - "Find out what company is listed as producing {s}."
    claims:
      - "{s}'s production company is {v} {c}."
      - "Passage {c} states that the company {v} produced {s}."
      - "It was {v} that produced the movie {s}, according to {c}."
      - "The studio responsible for producing {s} was {v} (document {c})."
  birthplace:
    plans:
      - "Which town is the birthplace of {s}?"
      - "Let me see where the documents say {s} was born."
      - "Identify {s}'s town of birth."
      - "I need the name of the place in which {s} was born."
    claims:
      - "{v} is the birthplace of {s}, as stated in {c}."
      - "The passage about {s} {c} gives their place of birth as {v}."
      - "Source {c} indicates that {s} was born in the town of {v}."
      - "By birth, {s} hails from {v} {c}."
  employer:
    plans:
      - "At which company does {s} work?"
      - "Determine who {s} is employed by."
      - "Let me search the documents for the firm that employs {s}."
      - "Get the name of the company {s} works at."
    claims:
      - "{s} holds a position at {v} {c}."
      - "Passage {c} names {v} as the company that employs {s}."
      - "As for employment, {s} works for the firm {v} (see {c})."
      - "{v} has {s} as an employee, as {c} indicates."
  headquarters:
    plans:
      - "What town is {s} headquartered in?"
      - "Find out where the headquarters of {s} are."
      - "We need to know in which town {s} is based."
      - "Read the entry for {s} to identify its home base."
    claims:
      - "{s} maintains its headquarters in {v} {c}."
      - "Document {c} gives {v} as the location of {s}'s headquarters."
      - "The town in which {s} is based is {v}, per {c}."
      - "{v} serves as the home base of {s} {c}."
  river:
    plans:
      - "What is the name of the river on which {s} lies?"
      - "Look up the river that flows through {s}."
      - "I need to check which river {s} is on."
      - "Search the passages on {s} for the name of its river."
    claims:
      - "Source {c} notes that the town of {s} is on the River {v}."
      - "The river at {s} is the {v}, as {c} states."
      - "{s} is a riverside town on the {v} {c}."
      - "Moving on to {s}, I see in {c} that it lies along the river {v}."
  born_in_year:
    plans:
      - "Determine {s}'s year of birth."
      - "Which year do the sources give for the birth of {s}?"
      - "Let me find out when {s} was born."
      - "Identify the year that {s} was born in."
    claims:
      - "The entry on {s} shows a birth year of {v} {c}."
      - "{s}'s birth took place in {v}, according to passage {c}."
      - "From document {c}, the year {s} was born is {v}."
      - "{v} is listed in {c} as the birth year of {s}."
  released:
    plans:
      - "When was {s} first released?"
      - "Find out which year {s} came out in."
      - "I need the year of {s}'s release."
      - "Read the entry on {s} to get its release year."
    claims:
      - "{s}'s release dates to {v} {c}."
      - "Source {c} reports that the film {s} was released in the year {v}."
      - "The year {s} came out is {v}, as indicated by {c}."
      - "Meanwhile, {s} is a movie released in {v} {c}."

# What a plan calls a subject that an earlier step has yet to find.
referring:
  person: ["the person found above", "the identified person", "the individual from the previous step"]
  company: ["the company identified earlier", "this firm", "that same company"]
  town: ["the town in question", "the town just identified", "that same town"]

# The last sentence of a chain of facts. {a} is the answer.
conclusions:
  - "Based on the evidence above, the answer is {a}."
  - "Linking these steps together gives {a} as the result."
  - "Thus, {a} answers the question."
  - "All of this shows that the correct answer is {a}."
  - "In short, the documents lead me to {a}."

# Comparisons of two people or films by year. {a} is the answer and {o} the other.
comparing:
  - "Weigh one year against the other to pick the right option."
  - "Determine how the two dates relate in time."
  - "I can then answer by comparing the years I found."
compared:
  earlier:
    - "Therefore, {a} is older than {o}."
    - "{a} dates from an earlier year than {o}, which makes {a} the answer."
    - "Chronologically, {a} comes first and {o} second."
    - "Since {o} came after {a}, the earlier one is {a}."
  later:
    - "Therefore, {a} is the more recent of the two."
    - "{a}'s year is later than {o}'s, so the answer is {a}."
    - "Chronologically, {a} comes later than {o}."
    - "Given that {o} predates {a}, the answer must be {a}."
