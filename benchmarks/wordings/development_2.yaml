# More wordings that the NLI judge was developed on. A model wrote them.
# {s} is a fact's subject, {v} its value and {c} the citation, such as [2].
relations:
  director:
    plans:
      - "Establish who the director of {s} is."
      - "I need to know which filmmaker directed {s}."
      - "Who is credited with directing {s}?"
      - "Search the documents for the person who directed {s}."
    claims:
      - "Source {c} credits {v} with directing {s}."
      - "{s} is a film directed by {v}, as stated in {c}."
      - "The person who directed {s} is {v} {c}."
      - "Looking at {c}, {v} served as the director on {s}."
  author:
    plans:
      - "Find out which writer penned {s}."
      - "By whom was {s} written?"
      - "We need the name of the person who authored {s}."
      - "See who is listed as the writer of {s}."
    claims:
      - "{v} wrote {s}, according to {c}."
      - "As noted in {c}, {s} was authored by {v}."
      - "The passage on {s} {c} identifies its writer as {v}."
      - "It was {v} who penned {s} {c}."
  founder:
    plans:
      - "Identify the person who started {s}."
      - "By whom was {s} established?"
      - "I should check who is named as the founder of {s}."
      - "Trace {s} back to its founder."
    claims:
      - "{v} is the person who started {s} {c}."
      - "Passage {c} reports that {s} was set up by {v}."
      - "Based on {c}, the company {s} has {v} as its founder."
      - "We know that {v} founded {s} (source: {c})."
  studio:
    plans:
      - "Identify the production company for {s}."
      - "What studio was {s} produced by?"
      - "Let me look up which firm produced {s}."
      - "Figure out who was responsible for producing {s}."
    claims:
      - "{v} produced the film {s} {c}."
      - "As {c} indicates, the production company behind {s} is {v}."
      - "{s} is a {v} production, per {c}."
      - "The production of {s} is credited to {v} in {c}."
  birthplace:
    plans:
      - "Determine the town in which {s} was born."
      - "What is the place of birth of {s}?"
      - "I need to find out where {s} was born."
      - "Look for a document saying where {s} originally comes from."
    claims:
      - "{v} is where {s} was born {c}."
      - "Document {c} lists {v} as the place of birth of {s}."
      - "{s} comes from {v} by birth, according to {c}."
      - "Now, the entry for {s} {c} states that they were born in {v}."
  employer:
    plans:
      - "Find out which firm {s} works for."
      - "Where is {s} employed?"
      - "Identify the organization that has {s} on its staff."
      - "We have to establish who employs {s}."
    claims:
      - "{s} is an employee of {v} {c}."
      - "The employer of {s}, according to {c}, is {v}."
      - "In {c}, {s} is described as working at {v}."
      - "Then {c} shows that {v} is the company {s} works for."
  headquarters:
    plans:
      - "Determine where {s} is headquartered."
      - "Which town does {s} operate out of?"
      - "I need the location of the main office of {s}."
      - "Find the town where {s} has its base."
    claims:
      - "{c} places the headquarters of {s} in {v}."
      - "{s} operates out of {v} {c}."
      - "{v} is where {s} is based, as reported in {c}."
      - "Turning to {s}, source {c} says it has its base in {v}."
  river:
    plans:
      - "Find out which river {s} lies on."
      - "On what river is {s} situated?"
      - "Identify the river that passes by {s}."
      - "Let's see which river runs through {s}."
    claims:
      - "{s} is situated on the river {v}, according to {c}."
      - "The river on which {s} stands is the {v} {c}."
      - "Document {c} locates {s} on the banks of the {v}."
      - "As described in {c}, the {v} is the river that flows past {s}."
  born_in_year:
    plans:
      - "Look up the year of birth for {s}."
      - "What year was {s} born in?"
      - "I need to establish when {s} was born."
      - "Check the documents for the year {s} was born."
    claims:
      - "According to {c}, {s}'s year of birth is {v}."
      - "{v} is the year {s} was born {c}."
      - "Source {c} dates the birth of {s} to {v}."
      - "As for {s}, the text {c} says they were born in {v}."
  released:
    plans:
      - "Determine the year {s} came out."
      - "What is the year of release of {s}?"
      - "We need to know when {s} was released."
      - "Pin down the release year for {s}."
    claims:
      - "{s} came out in {v}, as {c} states."
      - "Passage {c} puts the release of {s} in {v}."
      - "The film {s} had its release in {v} {c}."
      - "Going by {c}, {v} is the year that {s} was released."

# What a plan calls a subject that an earlier step has yet to find.
referring:
  person: ["this person", "the person just identified", "the individual in question"]
  company: ["this company", "that business", "the company from the previous step"]
  town: ["this town", "the town found above", "that location"]

# The last sentence of a chain of facts. {a} is the answer.
conclusions:
  - "Putting these facts together, the answer is {a}."
  - "Hence, {a} is what the question asks for."
  - "Following the chain leads to {a}."
  - "I conclude that the answer is {a}."
  - "This means {a} is the final answer."

# Comparisons of two people or films by year. {a} is the answer and {o} the other.
comparing:
  - "Work out which of the two years is earlier and which is later."
  - "Put the two dates in chronological order."
  - "Use both years to choose the answer."
compared:
  earlier:
    - "Thus {a} predates {o}."
    - "Of the two, {a} has the earlier year."
    - "The year for {a} is earlier than the year for {o}, so the answer is {a}."
    - "Comparing the dates shows that {a} came first."
  later:
    - "Thus {a} dates from a later year than {o}."
    - "Between the two, {a} is the one with the more recent year."
    - "Because {o} came first, the later of the two is {a}."
    - "The dates show that {a} came later, which makes {a} the answer."
