"""The words of the generated documents. No word is listed twice."""

# Topics that often go together are neighbours. In a phrase, the first word is the redundant one.
TOPICS = {
    "cooking": "olive oil, recipe, oven, garlic, sauce, flour, skillet, soup",
    "gardening": "watering can, soil, compost, seedling, tulip, weeds, shovel, greenhouse",
    "football": "penalty kick, goalkeeper, striker, referee, stadium, league, midfielder, goal",
    "health": "blood pressure, doctor, vaccine, clinic, fever, nurse, symptom, surgery",
    "travel": "boarding pass, airport, hotel, luggage, passport, tourist, flight, cruise",
    "weather": "cold front, forecast, thunder, rainfall, blizzard, humidity, fog, storm",
    "finance": "interest rate, bank, mortgage, dividend, investor, inflation, loan, pension",
    "politics": "prime minister, election, parliament, ballot, senator, campaign, voter, treaty",
    "music": "electric guitar, melody, concert, drummer, album, chorus, piano, violin",
    "film": "box office, actor, cinema, screenplay, sequel, trailer, director, premiere",
    "computing": "hard drive, software, keyboard, compiler, database, laptop, server, password",
    "astronomy": "solar eclipse, telescope, galaxy, comet, orbit, planet, nebula, asteroid",
}

# Words that belong to no topic, by part of speech, the most frequent first.
NEUTRAL = {
    "determiner": "the this that our their one every another some his her my your each any",
    "preposition": """
        in for with near after before without from behind beside despite during under beyond
        against around beneath inside outside toward
    """,
    "adjective": """
        new old good small large early late simple strange quiet busy familiar recent usual
        curious ordinary careful sudden pleasant modest famous odd narrow wide plain useful
        awkward brief cheerful distant eager faint gentle humble lively neat patient polite
        proud rare rough serious shy silent steady sturdy tidy vague wise worthy absurd bold
        clumsy dull elegant fragile grand hasty idle jolly keen lonely mild noble peculiar quaint
    """,
    "verb": """
        found made took saw brought kept needed changed followed showed left met liked described
        noticed mentioned reached helped moved joined missed chose offered shared watched carried
        checked covered explained ignored improved inspired praised preferred questioned recalled
        replaced surprised welcomed admired approached avoided borrowed compared considered
        delayed discovered discussed examined expected gathered greeted imagined introduced
        observed outlasted overlooked puzzled recognised resembled revealed startled suggested
    """,
    "noun": """
        day person time way thing year week friend place family morning story idea group house
        question problem evening neighbour reason town child moment plan street room name side
        answer change example letter list month number part picture point result visitor word
        afternoon aunt bag basket bench bottle bridge brother building chair chance choice city
        clock coat colleague colour corner cousin crowd cupboard curtain detail door drawer
        effort envelope event fence floor gate gift guest habit hall hat hill hour jacket key
        ladder lamp lesson matter meeting memory message mirror mistake notebook notice opinion
        owner package page parent path pencil pocket promise purpose remark reply road roof
        routine rumour shelf shirt shoe sign sister sofa stair stranger subject surprise table
        task thought towel uncle village wall weekend window acquaintance alcove anecdote attic
        balcony banner barrel blanket bracelet bucket bundle button cabinet candle carpet cellar
        chimney cottage courtyard crate cushion diary doorway errand fountain glove hallway
        handle hinge lantern ledge lodger marble medal mitten ornament parcel passage pebble
        pillow porch postcard puzzle ribbon riddle rope sandal satchel scarf shutter signpost
        sleeve statue stool terrace thimble thread token tower trinket trunk tunnel vase wardrobe
    """,
}
