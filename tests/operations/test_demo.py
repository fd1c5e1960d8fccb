from pymongo import MongoClient


def test_the_demo_crawls_its_made_up_web_into_a_database_of_its_own(project, mongo_uri):
    result = project.hotspider("demo")
    assert "made up" in result.stdout and "demo --serve" in result.stdout
    assert "robots.txt forbids" in result.stderr
    with MongoClient(mongo_uri) as client:
        demo = client[f"{project.db.name}_demo"]
        assert demo.snapshots.count_documents({"stored_at": {"$exists": True}}) == 4
        assert demo.pages.count_documents({}) == 11
        client.drop_database(demo)
    assert project.db.list_collection_names() == []
